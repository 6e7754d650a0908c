// Makes a COG's next overview from the spooled tiles of the one before, on all threads.
#pragma once

#include "lib/raster/tile_file.h"
#include "lib/raster/tile_spool.h"

namespace spt {

/// Appends its tiles to the spool, and flushes that. Blank tiles are neither read nor made.
SpooledImage make_overview(const SpooledImage& from, TileSpool& spool, const TileTarget& target,
                           const TileCodec& codec, const Progress& progress);

}  // namespace spt
