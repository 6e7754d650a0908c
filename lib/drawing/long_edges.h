// Edges are straight on the map, which bends a long one away from its course in its own CRS.
#pragma once

#include "lib/grid/placement.h"

namespace spt {

/// Warns if that moves one of the longest edges of a layer by more than a pixel. Layers of millions
/// of points are taken to be surveyed in detail, and are not searched.
void warn_of_long_edges(const std::string& source, const Placement& placement);

}  // namespace spt
