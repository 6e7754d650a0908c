// GDAL's general transformer, for -to and for rasters that are placed by ground control points or
// RPCs.
#pragma once

#include "lib/crs/transformation.h"
#include "lib/raster/georeference.h"

namespace spt {

/// Leads between pixels and a map that is pixel space with y upward, as ring orientation assumes.
/// It is its own inverse.
inline constexpr Affine kNorthUpPixels = {0, 1, 0, 0, 0, -1};

/// Applies `first`, and then goes onto that map. `existing` is the raster to update, or null.
Transformation then_to_pixels(const Transformation& first, const Georeference& raster,
                              GDALDataset* existing, const std::vector<std::string>& options);

}  // namespace spt
