// Writes all that comes before the tiles of a Cloud Optimized GeoTIFF.
#pragma once

#include "lib/raster/tiff_file.h"
#include "lib/raster/tile_options.h"

namespace spt {

/// `cog` is new. It gets a directory with the tags of `header`, one for each overview, and then
/// room for the tile index of each.
void write_cog_header(TiffFile& cog, const TiffFile& header, const TileOptions& options);

}  // namespace spt
