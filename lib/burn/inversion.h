// -i: replaces layers by the one polygon that lies outside all of their polygons.
#pragma once

#include "lib/burn/plan.h"

namespace spt {

/// The complement is cut out by GEOS, as in gdal_rasterize, because which pixels its boundary
/// claims depends on which edges the polygons share.
source::PlacedLayer inverted(std::span<const source::PlacedLayer> layers, const BurnPlan& plan,
                             const Progress& progress);

}  // namespace spt
