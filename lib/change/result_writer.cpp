#include "lib/change/result_writer.h"

#include <cmath>

#include "core/change/patches.h"
#include "core/common/in_order.h"
#include "core/common/pages.h"
#include "core/common/parallel.h"
#include "lib/gdal/thread_relay.h"

namespace spt {
namespace {

// Each band of a tile is a whole square, of which a tile at the image's edge uses only a part.
struct ScoredTile {
  Window window;
  HostArray<float> scores;
  HostArray<float> normalized;
  PixelCounts counts;
  RasterSink::Store store_scores{};
  RasterSink::Store store_normalized{};
};

// `bands` holds a square of `side` x `side` cells for each band of the sink.
RasterSink::Store encode_tile(RasterSink& sink, const Window& window, int side, float* bands) {
  Cells cells = {window, side, side, {}};
  for (int band = 0; band < std::ssize(sink.layout().bands); ++band)
    cells.bands.push_back({band + 1, GDT_Float32, bands + std::ptrdiff_t{band} * side * side});
  return sink.encode(cells);
}

// Turns one panel into tiles.
class PanelScorer {
 public:
  PanelScorer(ImagePair& images, const PanelGrid& grid, std::size_t panel,
              std::span<const FittedWindow* const> windows, double alpha, std::size_t variates)
      : layout_(grid.layout()),
        window_(grid.window(panel)),
        side_(grid.tile_side()),
        windows_(windows),
        alpha_(alpha),
        variates_(variates),
        pixels_(host_array<std::uint8_t>(layout_.bytes(), Contents::anything)) {
    images.read(window_, layout_, pixels_.get());
  }

  void add_flags_to(change::Patches& patches) const {
    change::Scorer scorer(layout_, alpha_, variates_);
    const auto width = static_cast<std::size_t>(window_.width());
    std::vector<float> cells((change::Scorer::kFirstVariate + variates_) * width);
    for (int row = window_.top; row < window_.bottom; ++row) {
      scorer.score(pixels_.get(), (row - window_.top) * width, width,
                   window_of(row).fit.value().model, cells.data(), width);
      for (int column = window_.left; column < window_.right; ++column) {
        if (cells[column - window_.left] == 1) patches.set(column, row);
      }
    }
  }

  std::vector<Window> tiles() const {
    std::vector<Window> tiles;
    for (int y = 0; y < window_.height(); y += side_) {
      for (int x = 0; x < window_.width(); x += side_) {
        tiles.push_back({window_.left + x, window_.top + y,
                         window_.left + std::min(x + side_, window_.width()),
                         window_.top + std::min(y + side_, window_.height())});
      }
    }
    return tiles;
  }

  // Unless `patches` is null, only its pixels stay flagged. Many threads may call this at once.
  ScoredTile score(const Window& tile, const change::Patches* patches) const {
    change::Scorer scorer(layout_, alpha_, variates_);
    ScoredTile out = {tile,
                      make_cells(tile, change::Scorer::kFirstVariate + variates_),
                      make_cells(tile, windows_.front()->lines.size()),
                      {}};
    const auto width = static_cast<std::size_t>(tile.width());
    for (int row = tile.top; row < tile.bottom; ++row) {
      const FittedWindow& fitted = window_of(row);
      const std::size_t first = static_cast<std::size_t>(row - window_.top) * window_.width() +
                                (tile.left - window_.left);
      const std::size_t place = static_cast<std::size_t>(row - tile.top) * side_;
      float* flags = &out.scores[place];
      scorer.score(pixels_.get(), first, width, fitted.fit->model, flags, area());
      for (int x = 0; patches != nullptr && x < tile.width(); ++x) {
        if (flags[x] == 1 && !patches->has(tile.left + x, row)) flags[x] = 0;
      }
      out.counts.valid += std::count_if(flags, flags + width, [](float flag) { return flag >= 0; });
      out.counts.changed += std::count(flags, flags + width, 1.0F);
      if (out.normalized) normalize(first, width, fitted.lines, &out.normalized[place]);
    }
    return out;
  }

 private:
  std::size_t area() const { return static_cast<std::size_t>(side_) * side_; }

  HostArray<float> make_cells(const Window& tile, std::size_t bands) const {
    if (bands == 0) return nullptr;
    HostArray<float> cells = host_array<float>(bands * area(), Contents::anything);
    if (tile.area() < area()) std::fill_n(cells.get(), bands * area(), NAN);
    return cells;
  }

  const FittedWindow& window_of(int row) const {
    return **std::ranges::partition_point(
        windows_, [&](const FittedWindow* window) { return window->scored.bottom <= row; });
  }

  void normalize(std::size_t first, std::size_t count, const std::vector<change::Line>& lines,
                 float* cells) const {
    const std::uint8_t* validity = &pixels_[layout_.validity_offset() + first];
    change::with_type(layout_.type, [&](auto zero) {
      const auto* values = reinterpret_cast<const decltype(zero)*>(pixels_.get()) + first;
      for (std::size_t band = 0; band < lines.size(); ++band) {
        const auto* plane = values + (lines.size() + band) * layout_.plane_pixels;
        for (std::size_t n = 0; n < count; ++n) {
          const auto cell = static_cast<float>(lines[band].gain * plane[n] + lines[band].offset);
          cells[band * area() + n] = (validity[n] & change::kValidAfter) != 0 ? cell : NAN;
        }
      }
    });
  }

  const change::PanelLayout& layout_;
  Window window_;
  int side_;
  std::span<const FittedWindow* const> windows_;
  double alpha_;
  std::size_t variates_;
  HostArray<std::uint8_t> pixels_;
};

}  // namespace

PixelCounts write_results(ImagePair& images, const PanelGrid& grid, const Fitting& fitting,
                          const ChangeOptions& options, RasterSink& scores, RasterSink* normalized,
                          const Progress& progress) {
  // More waiting tiles would not make the writer any faster.
  constexpr std::size_t kMostWaitingBytes = std::size_t{256} << 20;
  std::vector<const FittedWindow*> windows;
  for (const FittedWindow& window : fitting.windows) {
    if (window.fit) windows.push_back(&window);
  }
  const std::size_t variates = fitting.variates();
  const std::size_t memory = options.resources.working_bytes();
  const auto producers = static_cast<unsigned>(
      std::clamp<std::size_t>(memory / 4 / grid.layout().bytes(), 1, options.most_readers()));

  ThreadRelay relay;
  std::optional<change::Patches> patches;
  const double sieved = options.least_patch > 1 ? 0.3 : 0;
  if (options.least_patch > 1) {
    patches.emplace(images.place().width, images.place().height);
    parallel_for(grid.count(), producers, [&](std::size_t panel, unsigned thread) {
      if (thread == 0) progress(sieved / 2 * fraction(panel, grid.count()));
      const ThreadRelay::Scope relayed(relay);
      PanelScorer(images, grid, panel, windows, options.alpha, variates).add_flags_to(*patches);
    });
    patches->remove_smaller_than(options.least_patch, part_of(progress, sieved / 2, sieved));
  }

  const int side = grid.tile_side();
  const std::size_t bands =
      change::Scorer::kFirstVariate + variates + windows.front()->lines.size();
  // What is encoded may be as large as the cells, and both wait for the writer.
  const std::size_t tile_bytes = 2 * bands * side * side * sizeof(float);
  const std::size_t waiting_bytes = std::min(memory / 4, kMostWaitingBytes);
  // A striped file has wide panels, and the tiles of only a few of them can wait. So that all
  // threads have work, those few make their tiles in batches. Each producer holds one batch.
  const std::size_t panel_bytes = divide_up(grid.window(0).width(), side) *
                                  divide_up(grid.window(0).height(), side) * tile_bytes;
  const std::size_t panels_at_once =
      std::min<std::size_t>(producers, divide_up(waiting_bytes, panel_bytes));
  const std::size_t batch_size = std::min(options.resources.thread_count() / panels_at_once,
                                          divide_up(memory / 4, producers * tile_bytes));

  PixelCounts counts;
  InOrder<ScoredTile>::run(
      grid.count(), producers, waiting_bytes,
      [&](std::size_t panel, const InOrder<ScoredTile>::Emit& emit) {
        const ThreadRelay::Scope relayed(relay);
        const PanelScorer scorer(images, grid, panel, windows, options.alpha, variates);
        const std::vector<Window> tiles = scorer.tiles();
        for (std::size_t first = 0; first < tiles.size(); first += batch_size) {
          std::vector<ScoredTile> batch(std::min(batch_size, tiles.size() - first));
          parallel_for(batch.size(), batch.size(), [&](std::size_t i, unsigned /*thread*/) {
            ScoredTile& tile = batch[i];
            tile = scorer.score(tiles[first + i], patches ? &*patches : nullptr);
            tile.store_scores = encode_tile(scores, tile.window, side, tile.scores.get());
            if (normalized == nullptr) return;
            tile.store_normalized =
                encode_tile(*normalized, tile.window, side, tile.normalized.get());
          });
          for (ScoredTile& tile : batch) emit(std::move(tile), tile_bytes);
        }
      },
      [&](std::size_t panel, const ScoredTile& tile) {
        counts.valid += tile.counts.valid;
        counts.changed += tile.counts.changed;
        const bool ends_rows = tile.window.right == images.place().width &&
                               tile.window.bottom == grid.window(panel).bottom;
        for (RasterSink* sink : {&scores, normalized}) {
          if (sink == nullptr) continue;
          (sink == &scores ? tile.store_scores : tile.store_normalized)();
          if (ends_rows && tile.window.bottom % sink->layout().bands[0].block_height == 0)
            sink->release();
        }
      },
      [&](std::size_t panel) { progress(std::lerp(sieved, 1, fraction(panel, grid.count()))); });
  return counts;
}

}  // namespace spt
