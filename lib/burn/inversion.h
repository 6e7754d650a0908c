// -i: replaces layers by the one polygon that lies outside all of their polygons.
#pragma once

#include "core/common/progress.h"
#include "core/source/placed_layer.h"
#include "lib/burn/options.h"

namespace spt::apps {

/// The complement is cut out by GEOS, as in gdal_rasterize, because which pixels its boundary
/// claims depends on which edges the polygons share. `from_pixel` places the job's grid on the map.
burn::LayerJob inverted(std::span<const burn::LayerJob> jobs, const burn::Affine& from_pixel,
                        const BurnOptions& options, const Progress& progress);

}  // namespace spt::apps
