#include <cpl_port.h>

#include "core/common/in_order.h"
#include "lib/raster/cog_header.h"
#include "lib/raster/overview.h"
#include "lib/raster/tile_file.h"

namespace spt {
namespace {

class CogFile final : public TileFile {
 public:
  CogFile(const TileTarget& target, const TileCodec& codec)
      : target_(target),
        codec_(codec),
        spool_(target.spool_path, target.name),
        images_{{target.options.grid}} {}

  void put(std::size_t tile, std::span<const std::uint8_t> compressed) override {
    images_.front().tiles[tile] = spool_.append(compressed);
  }

  void close(const Progress& progress) override {
    // Each image has a quarter of the pixels of the one before.
    const auto share_from = [](int image) { return std::pow(0.25, image); };
    constexpr double kOverviewsMade = 0.7;
    const int overviews = target_.options.overviews;
    spool_.flush();
    for (int image = 0; image < overviews; ++image) {
      images_.push_back(make_overview(images_.back(), spool_, target_, codec_,
                                      part_of(part_of(progress, 0, kOverviewsMade),
                                              1 - share_from(image), 1 - share_from(image + 1))));
    }
    // libtiff reads the header's tags as it opens it, so the COG can then take its place.
    const TiffFile header(target_.path, "rD", target_.name);
    TiffFile cog(target_.path, TIFFIsBigTIFF(header.tiff()) != 0 ? "w8" : "w", target_.name);
    write_cog_header(cog, header, target_.options);
    for (int image = overviews; image >= 0; --image) {
      cog.check(TIFFSetDirectory(cog.tiff(), image) != 0);
      copy_tiles(
          images_[image], cog,
          part_of(part_of(progress, kOverviewsMade, 1), share_from(image + 1), share_from(image)));
    }
    cog.close();
  }

 private:
  // Other threads read the spool, in batches, while this one writes.
  void copy_tiles(const SpooledImage& image, TiffFile& cog, const Progress& progress) const {
    using Batch = std::vector<TileBytes>;
    constexpr std::size_t kBatchBytes = std::size_t{16} << 20;  // Before compression.
    constexpr unsigned kMostReaders = 4;
    const std::size_t length = divide_up(kBatchBytes, image.grid.tile_bytes());
    const std::size_t batches = divide_up(image.tiles.size(), length);
    bool has_tiles = false;
    InOrder<Batch>::run(
        batches, std::min(target_.options.threads, kMostReaders), kBatchBytes,
        [&](std::size_t number, const InOrder<Batch>::Emit& emit) {
          const auto rest = std::span(image.tiles).subspan(number * length);
          Batch batch = spool_.read(rest.first(std::min(length, rest.size())));
          std::size_t bytes = 0;
          for (const TileBytes& tile : batch) bytes += sizeof(TileBytes) + tile.size();
          emit(std::move(batch), bytes);
        },
        [&](std::size_t number, const Batch& batch) {
          for (std::size_t i = 0; i < batch.size(); ++i) {
            if (batch[i].empty() && target_.options.sparse) continue;
            append_framed(cog, number * length + i,
                          batch[i].empty() ? codec_.compressed_blank() : batch[i]);
            has_tiles = true;
          }
        },
        [&](std::size_t number) { progress(fraction(number, batches)); });
    if (has_tiles) cog.write_tile_index();
  }

  // The tile's size comes before it, and its last four bytes again after it. With those a reader
  // can do without the index of sizes, and can tell if the tile has been rewritten.
  static void append_framed(TiffFile& cog, std::size_t tile, const TileBytes& compressed) {
    const std::uint32_t size = CPL_LSBWORD32(static_cast<std::uint32_t>(compressed.size()));
    cog.append({reinterpret_cast<const std::uint8_t*>(&size), sizeof size});
    cog.append_tile(tile, compressed);
    cog.append(std::span(compressed).last(4));
  }

  const TileTarget& target_;
  const TileCodec& codec_;
  TileSpool spool_;
  std::vector<SpooledImage> images_;  ///< The full image, and then its overviews.
};

}  // namespace

std::unique_ptr<TileFile> make_cog_file(const TileTarget& target, const TileCodec& codec) {
  return std::make_unique<CogFile>(target, codec);
}

}  // namespace spt
