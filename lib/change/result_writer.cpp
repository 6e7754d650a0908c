#include "lib/change/result_writer.h"

#include <cmath>

#include "core/change/aligned.h"
#include "core/common/in_order.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/thread_relay.h"

namespace spt::apps {
namespace {

// Its bands are squares, which at the image's edge it fills only in part.
struct ScoredTile {
  burn::Window window;
  change::Buffer<float> scores;
  change::Buffer<float> normalized;
  PixelCounts counts;
};

class TileWriter {
 public:
  TileWriter(RasterOutput& output, int side)
      : name_(output.name()), dataset_(output.dataset()), side_(side) {
    int width = 0;
    int height = 0;
    dataset_.GetRasterBand(1)->GetBlockSize(&width, &height);
    const char* interleave = dataset_.GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE");
    writes_blocks_ = output.is_blank_geotiff() && width == side && height == side &&
                     dataset_.GetRasterBand(1)->GetRasterDataType() == GDT_Float32 &&
                     interleave != nullptr && EQUAL(interleave, "BAND");
    block_height_ = height;
  }

  int bands() const { return dataset_.GetRasterCount(); }

  void write(const burn::Window& window, float* cells) {
    const ErrorTrap trap;
    const std::size_t area = static_cast<std::size_t>(side_) * side_;
    CPLErr status = CE_None;
    for (int band = 0; writes_blocks_ && status == CE_None && band < bands(); ++band) {
      status = dataset_.GetRasterBand(band + 1)->WriteBlock(window.left / side_, window.top / side_,
                                                            cells + band * area);
    }
    if (!writes_blocks_) {
      status = dataset_.RasterIO(GF_Write, window.left, window.top, window.width(), window.height(),
                                 cells, window.width(), window.height(), GDT_Float32, bands(),
                                 nullptr, sizeof(float), side_ * GSpacing{sizeof(float)},
                                 GSpacing{sizeof(float)} * side_ * side_, nullptr);
    }
    trap.check(name_ + ": cannot write", status == CE_None);
  }

  /// Keeps GDAL's cache from filling with blocks that are complete.
  void end_rows_at(int bottom) {
    if (!writes_blocks_ && bottom % block_height_ == 0) flush();
  }

  void flush() {
    const ErrorTrap trap;
    dataset_.FlushCache(false);
    trap.check(name_ + ": cannot write");
  }

 private:
  std::string name_;
  GDALDataset& dataset_;
  int side_;
  int block_height_ = 1;
  bool writes_blocks_ = false;
};

// Turns one panel into tiles.
class PanelScorer {
 public:
  PanelScorer(ImagePair& images, const PanelGrid& grid, std::size_t panel,
              std::span<const FittedWindow* const> windows, double alpha, std::size_t variates)
      : layout_(grid.layout()),
        window_(grid.window(panel)),
        side_(grid.tile_side()),
        windows_(windows),
        variates_(variates),
        pixels_(change::make_buffer<std::uint8_t>(layout_.bytes())),
        scorer_(layout_, alpha, variates) {
    images.read(window_, layout_, pixels_.get());
  }

  void emit_tiles(const InOrder<ScoredTile>::Emit& emit) {
    const std::size_t bands =
        change::Scorer::kFirstVariate + variates_ + windows_.front()->lines.size();
    for (int y = 0; y < window_.height(); y += side_) {
      for (int x = 0; x < window_.width(); x += side_) {
        const burn::Window tile = {window_.left + x, window_.top + y,
                                   window_.left + std::min(x + side_, window_.width()),
                                   window_.top + std::min(y + side_, window_.height())};
        emit(score(tile), bands * area() * sizeof(float));
      }
    }
  }

 private:
  std::size_t area() const { return static_cast<std::size_t>(side_) * side_; }

  change::Buffer<float> make_cells(const burn::Window& tile, std::size_t bands) const {
    if (bands == 0) return nullptr;
    change::Buffer<float> cells = change::make_buffer<float>(bands * area());
    if (tile.area() < area()) std::fill_n(cells.get(), bands * area(), NAN);
    return cells;
  }

  ScoredTile score(const burn::Window& tile) {
    ScoredTile out = {tile,
                      make_cells(tile, change::Scorer::kFirstVariate + variates_),
                      make_cells(tile, windows_.front()->lines.size()),
                      {}};
    const auto width = static_cast<std::size_t>(tile.width());
    for (int row = tile.top; row < tile.bottom; ++row) {
      const FittedWindow& fitted = **std::ranges::partition_point(
          windows_, [&](const FittedWindow* window) { return window->scored.bottom <= row; });
      const std::size_t first = static_cast<std::size_t>(row - window_.top) * window_.width() +
                                (tile.left - window_.left);
      const std::size_t place = static_cast<std::size_t>(row - tile.top) * side_;
      float* flags = &out.scores[place];
      scorer_.score(pixels_.get(), first, width, fitted.fit->model, flags, area());
      out.counts.valid += std::count_if(flags, flags + width, [](float flag) { return flag >= 0; });
      out.counts.changed += std::count(flags, flags + width, 1.0F);
      if (out.normalized) normalize(first, width, fitted.lines, &out.normalized[place]);
    }
    return out;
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
  burn::Window window_;
  int side_;
  std::span<const FittedWindow* const> windows_;
  std::size_t variates_;
  change::Buffer<std::uint8_t> pixels_;
  change::Scorer scorer_;
};

}  // namespace

PixelCounts write_results(ImagePair& images, const PanelGrid& grid, const Fitting& fitting,
                          const ChangeOptions& options, RasterOutput& scores,
                          RasterOutput* normalized, const Progress& progress) {
  // More waiting tiles would not make the writer any faster.
  constexpr std::size_t kMostWaitingBytes = std::size_t{256} << 20;
  std::vector<const FittedWindow*> windows;
  for (const FittedWindow& window : fitting.windows) {
    if (window.fit) windows.push_back(&window);
  }
  std::vector<TileWriter> writers = {{scores, grid.tile_side()}};
  if (normalized != nullptr) writers.emplace_back(*normalized, grid.tile_side());
  const std::size_t variates = fitting.variates();
  const std::size_t memory = options.working_bytes();
  const auto producers = static_cast<unsigned>(
      std::clamp<std::size_t>(memory / 4 / grid.layout().bytes(), 1, options.most_readers()));

  PixelCounts counts;
  ThreadRelay relay;
  InOrder<ScoredTile>::run(
      grid.count(), producers, std::min(memory / 4, kMostWaitingBytes),
      [&](std::size_t panel, const InOrder<ScoredTile>::Emit& emit) {
        const ThreadRelay::Scope relayed(relay);
        PanelScorer(images, grid, panel, windows, options.alpha, variates).emit_tiles(emit);
      },
      [&](std::size_t panel, ScoredTile tile) {
        writers.front().write(tile.window, tile.scores.get());
        if (tile.normalized) writers.back().write(tile.window, tile.normalized.get());
        counts.valid += tile.counts.valid;
        counts.changed += tile.counts.changed;
        if (tile.window.right < images.place().width ||
            tile.window.bottom < grid.window(panel).bottom) {
          return;
        }
        for (TileWriter& writer : writers) writer.end_rows_at(tile.window.bottom);
      },
      [&](std::size_t panel) {
        progress(static_cast<double>(panel) / static_cast<double>(grid.count()));
      });
  for (TileWriter& writer : writers) writer.flush();
  return counts;
}

}  // namespace spt::apps
