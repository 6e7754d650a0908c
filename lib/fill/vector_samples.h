// Reads points, lines and the outlines of polygons as samples on the output's grid.
#pragma once

#include "lib/fill/solvers.h"
#include "lib/grid/placement.h"

namespace spt {

/// Warns of what it leaves out, and throws if that is everything.
fill::Samples sample_layers(const FillOptions& options, const std::vector<SourceLayer>& layers,
                            const Placement& placement, const Solvers& solvers,
                            const Progress& progress);

}  // namespace spt
