// Decides whether our tile writer can honour a set of creation options, and reads them for it.
#pragma once

#include <cpl_string.h>

#include <optional>

#include "lib/raster/tile_grid.h"

namespace spt {

struct RasterSpec;

enum class Resampling { nearest, average };

struct TileOptions {
  TileGrid grid;
  int level;    ///< Of DEFLATE, from 1 to 9.
  bool sparse;  ///< Blank tiles are left out.
  unsigned threads;
  bool is_cog = false;
  int overviews = 0;
  Resampling resampling = Resampling::nearest;
  /// With these, GDAL's GTiff driver creates a file that has all the tags and no tiles.
  CPLStringList header_options{};
};

/// `options` are for the GTiff driver. Returns nothing if the writing must be left to it.
std::optional<TileOptions> geotiff_tile_options(const RasterSpec& spec,
                                                const CPLStringList& options);
/// The same for the COG driver.
std::optional<TileOptions> cog_tile_options(const RasterSpec& spec, const CPLStringList& options);

}  // namespace spt
