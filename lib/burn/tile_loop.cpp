#include "lib/burn/tile_loop.h"

#include <future>

#include "core/common/stopwatch.h"
#include "lib/burn/patch_writer.h"

namespace spt {
namespace {

// In a raster whose blocks are whole rows, a patch takes enough of them to have this many pixels.
constexpr std::size_t kLeastPatchPixels = 1 << 16;

// A large tile leaves the writer idle for longer at the start. It pays only where blocks are so
// wide that small tiles would read each of them many times.
std::size_t most_tile_pixels(const source::BlockIndex& index) {
  constexpr std::size_t kSmallSide = 8192;
  constexpr std::size_t kLargeSide = 32768;
  constexpr double kManyReadings = 4;
  const std::size_t side =
      index.readings_per_point(kSmallSide) > kManyReadings ? kLargeSide : kSmallSide;
  return side * side;
}

// A patch is the part of a tile that one thread resolves and one call writes: one of the raster's
// blocks, or several if they are whole rows.
burn::Tiling choose_patches(const TileWork& work, const SinkLayout& sink,
                            std::int64_t most_pixels) {
  const SinkBand& band = sink.bands[work.bands.front().number - 1];
  burn::Tiling patch = {work.window, work.origin_x, work.origin_y, band.block_width,
                        band.block_height};
  if (band.block_width == sink.width)
    patch.height *= divide_up<std::int64_t>(kLeastPatchPixels, patch.width * patch.height);
  patch.height = std::clamp<std::int64_t>(most_pixels / patch.width, 1, patch.height);
  patch.width = std::min(patch.width, most_pixels);
  if (patch.height > band.block_height) patch.height -= patch.height % band.block_height;
  return patch;
}

// A square tile is reached by the fewest blocks.
burn::Tiling choose_tiles(const burn::Tiling& patch, std::int64_t pixels) {
  const std::int64_t patches = pixels / (patch.width * patch.height);
  const std::int64_t most_across = patch.column_of(patch.window.right - 1) + 1;
  const std::int64_t most_down = patch.row_of(patch.window.bottom - 1) + 1;
  const auto square = static_cast<std::int64_t>(std::sqrt(pixels)) / patch.width;
  const std::int64_t across = std::clamp<std::int64_t>(std::max(square, patches / most_down), 1,
                                                       std::min(most_across, patches));
  burn::Tiling tile = patch;
  tile.width *= across;
  tile.height *= std::min(patches / across, most_down);
  return tile;
}

// Writes tiles in order. One that is only packed flags leaves the canvas free, so the GPU can draw
// the next while it is written.
class TileWriter {
 public:
  explicit TileWriter(PatchWriter& patches) : patches_(patches) {}
  TileWriter(const TileWriter&) = delete;
  TileWriter& operator=(const TileWriter&) = delete;
  ~TileWriter() { is_abandoned_ = true; }

  void write(burn::DrawnTile tile, bool is_last, const Progress& progress) {
    wait(part_of(progress, 0, 0));
    if (is_last || !tile.packed_flags) return patches_.write(tile, !is_last, progress);
    writing_ = std::async(std::launch::async, [this, flags = std::move(tile)] {
      patches_.write(flags, false, [this](double) {
        if (is_abandoned_) throw Cancelled();
      });
    });
  }

  void wait(const Progress& progress) {
    constexpr std::chrono::milliseconds kPatience{20};
    if (!writing_.valid()) return;
    while (writing_.wait_for(kPatience) != std::future_status::ready) progress(0);
    writing_.get();
  }

 private:
  PatchWriter& patches_;
  std::atomic<bool> is_abandoned_ = false;
  std::future<void> writing_;  ///< Last, so that it ends before what it uses.
};

}  // namespace

TileReport burn_tiles(burn::Burner& burner, const source::BlockIndex& index, const TileWork& work,
                      RasterSink& sink, const Progress& progress) {
  // The shares of the progress bar.
  constexpr double kBinning = 0.3;
  constexpr double kDrawing = 0.8;
  const SinkLayout& layout = sink.layout();
  const std::size_t patch_memory = work.memory_bytes / 4;
  std::size_t pixel_bytes = work.canvas_bands * (1 + std::size_t{8} * work.layout.words);
  // The cells of any raster but a new GeoTIFF wait in GDAL's cache until their tile is complete.
  for (const OutputBand& band : work.bands)
    pixel_bytes += layout.blank == SinkLayout::Blank::nodata_or_zero ? 0 : band.recipe.cell.bytes;
  const std::int64_t pixels = std::clamp<std::size_t>(
      (work.memory_bytes - patch_memory) / pixel_bytes, 1, most_tile_pixels(index));
  const burn::Tiling patches = choose_patches(
      work, layout,
      std::clamp<std::int64_t>(patch_memory / patch_pixel_bytes(work, layout), 1, pixels));
  const burn::Tiling tiles = choose_tiles(patches, pixels);

  const Window& window = work.window;
  const burn::CanvasMemory memory(work.layout, work.canvas_bands,
                                  std::min<std::int64_t>(tiles.width, window.width()) *
                                      std::min<std::int64_t>(tiles.height, window.height()));
  const bool has_binned =
      burner.bin(tiles, memory.canvas(window), work.scratch, part_of(progress, 0, kBinning));
  const Progress tiled = part_of(progress, has_binned ? kBinning : 0, 1);
  const bool writes_blank_tiles = std::ranges::any_of(work.bands, &OutputBand::writes_background);
  PatchWriter patch_writer(work, sink, patches, patch_memory);
  TileWriter writer(patch_writer);
  TileReport report;
  std::size_t done = 0;
  tiles.for_each([&](const Window& tile) {
    const Progress step =
        part_of(tiled, fraction(done, window.area()), fraction(done + tile.area(), window.area()));
    done += tile.area();
    step(0);
    const double drawing = has_binned ? 1 - kDrawing : kDrawing;
    burn::DrawnTile drawn = burner.draw(memory.canvas(tile), part_of(step, 0, drawing));
    ++report.tiles;
    const Stopwatch watch;
    if (drawn.anything() || writes_blank_tiles)
      writer.write(std::move(drawn), done == window.area(), part_of(step, drawing, 1));
    if (done == window.area()) writer.wait(part_of(step, 1, 1));
    report.write_seconds += watch.seconds();
  });
  report.reached_any_pixel = patch_writer.reached_any_pixel();
  report.findings = patch_writer.findings();
  return report;
}

}  // namespace spt
