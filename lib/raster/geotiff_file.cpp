#include "lib/raster/tiff_file.h"
#include "lib/raster/tile_file.h"

namespace spt {
namespace {

class GeoTiffFile final : public TileFile {
 public:
  GeoTiffFile(const TileTarget& target, const TileCodec& codec)
      : file_(target.path, "r+", target.name),
        codec_(codec),
        is_missing_(target.options.grid.count(), !target.options.sparse) {}

  void put(std::size_t tile, std::span<const std::uint8_t> compressed) override {
    file_.append_tile(tile, compressed);
    is_missing_[tile] = false;
    has_tiles_ = true;
  }

  void close(const Progress& progress) override {
    constexpr std::size_t kTilesBetweenReports = 1024;
    for (std::size_t tile = 0; tile < is_missing_.size(); ++tile) {
      if (tile % kTilesBetweenReports == 0) progress(fraction(tile, is_missing_.size()));
      if (is_missing_[tile]) put(tile, codec_.compressed_blank());
    }
    if (has_tiles_) file_.write_tile_index();
    file_.close();
  }

 private:
  TiffFile file_;
  const TileCodec& codec_;
  std::vector<bool> is_missing_;
  bool has_tiles_ = false;
};

}  // namespace

std::unique_ptr<TileFile> make_geotiff_file(const TileTarget& target, const TileCodec& codec) {
  return std::make_unique<GeoTiffFile>(target, codec);
}

}  // namespace spt
