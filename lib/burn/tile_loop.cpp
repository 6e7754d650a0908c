#include "lib/burn/tile_loop.h"

#include <future>

#include "core/common/parallel.h"
#include "core/common/stopwatch.h"
#include "lib/gdal/thread_relay.h"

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

struct Size {
  std::int64_t width;
  std::int64_t height;

  std::size_t area() const { return static_cast<std::size_t>(width * height); }
};

/// Calls visit(part) for the pieces of `window` in a grid of `step` whose corner is at the origin.
template <typename Visit>
void for_each_piece(const Window& window, int origin_x, int origin_y, Size step, Visit visit) {
  const auto next = [](int at, int origin, std::int64_t size, int end) {
    return static_cast<int>(
        std::min<std::int64_t>(origin + ((at - origin) / size + 1) * size, end));
  };
  for (int top = window.top, bottom = 0; top < window.bottom; top = bottom) {
    bottom = next(top, origin_y, step.height, window.bottom);
    for (int left = window.left, right = 0; left < window.right; left = right) {
      right = next(left, origin_x, step.width, window.right);
      visit(Window{left, top, right, bottom});
    }
  }
}

// A patch is the part of a tile that one thread resolves and one call writes: one of the raster's
// blocks, or several if they are whole rows.
struct Patch {
  Window part;
  bool wanted = false;
};

class TileLoop {
 public:
  TileLoop(const TileWork& work, RasterSink& sink, std::size_t most_pixels)
      : work_(work), sink_(sink) {
    for (const OutputBand& band : work.bands) {
      cell_bytes_ += band.recipe.cell.bytes;
      writes_background_ = writes_background_ || band.writes_background;
    }
    choose_sizes(most_pixels);
    for (const OutputBand& band : work.bands) {
      band_offsets_.push_back(band_offsets_.back() +
                              round_up(patch_.area() * band.recipe.cell.bytes, kCacheLine));
    }
  }

  TileReport run(burn::Burner& burner, const Progress& progress) {
    const Window& window = work_.window;
    const Size largest = {std::min<std::int64_t>(tile_.width, window.width()),
                          std::min<std::int64_t>(tile_.height, window.height())};
    const burn::CanvasMemory memory(work_.layout, work_.canvas_bands, largest.area());
    const auto total = static_cast<double>(window.area());
    double done = 0;
    for_each_piece(window, work_.origin_x, work_.origin_y, tile_, [&](const Window& tile) {
      const Progress step =
          part_of(progress, done / total, (done + static_cast<double>(tile.area())) / total);
      done += static_cast<double>(tile.area());
      step(0);
      const burn::Canvas canvas = memory.canvas(tile);
      const burn::Drawn drawn = burner.draw(canvas, part_of(step, 0, 0.9));
      ++report_.tiles;
      if (!drawn.anything() && !writes_background_) return;
      const Stopwatch watch;
      resolve_and_write(canvas, drawn, done < total);
      report_.write_seconds += watch.seconds();
    });
    const Stopwatch watch;
    if (writing_.valid()) writing_.get();
    report_.write_seconds += watch.seconds();
    return report_;
  }

 private:
  void choose_sizes(std::size_t most_pixels) {
    const SinkBand& band = sink_.layout().bands[work_.bands.front().number - 1];
    // Cells are held while they are resolved, while they are written, and in GDAL's cache.
    const std::size_t pixel_bytes =
        static_cast<std::size_t>(work_.canvas_bands * (1 + 8 * work_.layout.words)) +
        3 * cell_bytes_;
    const auto pixels = static_cast<std::int64_t>(
        std::clamp<std::size_t>(work_.memory_bytes / pixel_bytes, 1, most_pixels));

    patch_ = {band.block_width, band.block_height};
    if (band.block_width == sink_.layout().width)
      patch_.height *= static_cast<std::int64_t>(divide_up(kLeastPatchPixels, patch_.area()));
    patch_.height = std::clamp<std::int64_t>(pixels / patch_.width, 1, patch_.height);
    patch_.width = std::min(patch_.width, pixels);
    if (patch_.height > band.block_height) patch_.height -= patch_.height % band.block_height;

    // A square tile is reached by the fewest blocks.
    const std::int64_t patches = pixels / static_cast<std::int64_t>(patch_.area());
    const std::int64_t most_across =
        divide_up<std::int64_t>(work_.window.right - work_.origin_x, patch_.width);
    const std::int64_t most_down =
        divide_up<std::int64_t>(work_.window.bottom - work_.origin_y, patch_.height);
    const auto square = static_cast<std::int64_t>(std::sqrt(pixels)) / patch_.width;
    const std::int64_t across = std::clamp<std::int64_t>(std::max(square, patches / most_down), 1,
                                                         std::min(most_across, patches));
    tile_ = {across * patch_.width, std::min(patches / across, most_down) * patch_.height};
  }

  std::uint8_t* cells_of(std::uint8_t* buffer, std::size_t patch, std::size_t band) const {
    return buffer + patch * band_offsets_.back() + band_offsets_[band];
  }

  // A patch's buffers for the bands from `first` to before `end`, as the sink takes them.
  Cells patch_cells(const Window& part, std::uint8_t* buffer, std::size_t patch, std::size_t first,
                    std::size_t end) const {
    const int x = work_.origin_x;
    const int y = work_.origin_y;
    Cells cells = {{part.left - x, part.top - y, part.right - x, part.bottom - y},
                   patch_.width,
                   patch_.height,
                   {}};
    for (std::size_t i = first; i < end; ++i)
      cells.bands.push_back(
          {work_.bands[i].number, work_.bands[i].type, cells_of(buffer, patch, i)});
    return cells;
  }

  void fill(const OutputBand& band, std::uint8_t* cells) const {
    const std::uint64_t cell = band.background.value();
    const int bytes = band.recipe.cell.bytes;
    GDALCopyWords64(&cell, band.type, 0, cells, band.type, bytes,
                    static_cast<GPtrDiff_t>(patch_.area()));
  }

  void resolve_and_write(const burn::Canvas& canvas, const burn::Drawn& drawn, bool more_tiles) {
    std::vector<Patch> patches;
    for_each_piece(canvas.window, work_.origin_x, work_.origin_y, patch_,
                   [&](const Window& part) { patches.push_back({part}); });
    std::swap(buffers_[0], buffers_[1]);
    if (!buffers_[0])
      buffers_[0] = host_array<std::uint8_t>(tile_.area() / patch_.area() * band_offsets_.back());
    std::uint8_t* buffer = buffers_[0].get();
    std::atomic<bool> reached_any = false;
    std::atomic<bool> altered = false;
    constexpr std::size_t kPatchesForAThread = 8;
    const unsigned threads =
        std::min<std::size_t>(work_.threads, divide_up(patches.size(), kPatchesForAThread));
    std::vector<std::vector<std::uint8_t>> unpacked(threads);
    parallel_for(patches.size(), threads, [&](std::size_t number, unsigned thread) {
      Patch& patch = patches[number];
      std::optional<burn::Canvas> reached;
      if (!drawn.packed_flags.empty()) {
        reached = burn::unpack(canvas, drawn.packed_flags, patch.part, unpacked[thread]);
      } else if (drawn.on_canvas && burn::any_reached(canvas, patch.part)) {
        reached = canvas;
      }
      patch.wanted = reached || writes_background_;
      for (std::size_t i = 0; patch.wanted && i < work_.bands.size(); ++i) {
        const OutputBand& band = work_.bands[i];
        std::uint8_t* cells = cells_of(buffer, number, i);
        if (band.background) {
          fill(band, cells);
        } else {
          const ThreadRelay::Scope relayed(relay_);
          sink_.read(patch_cells(patch.part, buffer, number, i, i + 1));
        }
        if (!reached) continue;
        if (burn::resolve(*reached, band.recipe, patch.part, cells,
                          static_cast<std::size_t>(patch_.width)))
          altered = true;
      }
      if (reached) reached_any = true;
      if (reached && more_tiles && drawn.on_canvas) burn::erase(canvas, patch.part);
    });
    report_.reached_any_pixel = report_.reached_any_pixel || reached_any;
    report_.altered_any_value = report_.altered_any_value || altered;
    if (writing_.valid()) writing_.get();
    writing_ = std::async(more_tiles ? std::launch::async : std::launch::deferred,
                          [this, buffer, written = std::move(patches)] { write(written, buffer); });
  }

  void write(const std::vector<Patch>& patches, std::uint8_t* buffer) {
    const ThreadRelay::Scope relayed(relay_);
    for (std::size_t number = 0; number < patches.size(); ++number) {
      if (patches[number].wanted)
        sink_.write(patch_cells(patches[number].part, buffer, number, 0, work_.bands.size()));
    }
    sink_.release();
  }

  const TileWork& work_;
  RasterSink& sink_;
  std::size_t cell_bytes_ = 0;
  bool writes_background_ = false;
  Size patch_ = {};
  Size tile_ = {};
  /// Where each band starts in a patch's buffer, in bytes, and last the buffer's size.
  std::vector<std::size_t> band_offsets_ = {0};
  TileReport report_;
  ThreadRelay relay_;
  std::array<HostArray<std::uint8_t>, 2> buffers_;  ///< One is filled while the other is written.
  std::future<void> writing_;                       ///< Last, so that it ends before what it uses.
};

}  // namespace

TileReport burn_tiles(burn::Burner& burner, const source::BlockIndex& index, const TileWork& work,
                      RasterSink& sink, const Progress& progress) {
  return TileLoop(work, sink, most_tile_pixels(index)).run(burner, progress);
}

}  // namespace spt
