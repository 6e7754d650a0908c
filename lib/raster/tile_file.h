// The files that take compressed tiles: a plain GeoTIFF and a COG.
#pragma once

#include <memory>

#include "core/common/progress.h"
#include "lib/raster/tile_codec.h"
#include "lib/raster/tile_options.h"

namespace spt {

/// One thread at a time may call it.
class TileFile {
 public:
  virtual ~TileFile() = default;

  /// Takes each tile at most once, in any order. Those that never come are blank.
  virtual void put(std::size_t tile, std::span<const std::uint8_t> compressed) = 0;
  virtual void close(const Progress& progress) = 0;
};

struct TileTarget {
  /// A GeoTIFF that GDAL has made with the header options, described and closed.
  std::string path;
  std::string spool_path;  ///< A local place for a work file.
  std::string name;        ///< For messages.
  TileOptions options;
  /// What an average leaves out.
  std::optional<double> nodata{};
};

/// Appends the tiles to the target as they come. `target` and `codec` outlive the result.
std::unique_ptr<TileFile> make_geotiff_file(const TileTarget& target, const TileCodec& codec);
/// Spools the tiles. On closing, it adds overviews and replaces the target by a COG with its tags.
std::unique_ptr<TileFile> make_cog_file(const TileTarget& target, const TileCodec& codec);

}  // namespace spt
