#include "lib/change/panel_store.h"

#include <utility>

#include "core/common/parallel.h"
#include "cuda/change/backends.h"
#include "lib/gdal/thread_relay.h"

namespace spt {
namespace {

constexpr std::size_t kNoPanel = SIZE_MAX;
// Enough to fill a GPU, and few enough that Ctrl-C is soon noticed.
constexpr std::size_t kMostPiecesAtOnce = 1024;
constexpr std::size_t kMostSumBytesAtOnce = std::size_t{32} << 20;

std::size_t within(std::size_t count, std::size_t most) {
  return std::clamp<std::size_t>(count, 1, most);
}

// The sample's fits should cost less than those of all pixels do.
std::uint64_t sample_step(std::uint64_t pixels) {
  constexpr std::uint64_t kOneIn = 8;
  return divide_up(pixels, std::clamp<std::uint64_t>(pixels / kOneIn, 2048, 16384));
}

}  // namespace

PanelStore::PanelStore(ImagePair& images, const PanelGrid& grid, const ChangeOptions& options,
                       int most_rows, bool on_gpu)
    : images_(images),
      grid_(grid),
      sample_step_(sample_step(std::uint64_t{1} * most_rows * images.place().width)) {
  const change::PanelLayout& layout = grid.layout();
  const std::size_t host_bytes = options.resources.working_bytes();
  const std::size_t bytes =
      on_gpu && options.resources.working_megabytes == 0 ? cuda::spare_bytes() / 2 : host_bytes;
  // A range that begins part-way down a row of panels reaches into one more.
  const std::size_t wanted =
      std::min(grid.count(), grid.end_of_row(most_rows - 1) + grid.end_of_row(0));
  // An eighth is left for the sums and the GPU's weights.
  const std::size_t slots = within(bytes / 8 * 7 / layout.bytes(), wanted);
  const std::size_t sum_bytes = change::PieceSums{layout.variables}.size() * sizeof(double);
  const std::size_t weight_bytes = on_gpu ? change::kPiecePixels * sizeof(double) : 0;
  pieces_at_once_ = within(std::min(bytes / 8 / (sum_bytes + weight_bytes),
                                    std::max<std::size_t>(kMostSumBytesAtOnce / sum_bytes,
                                                          options.resources.thread_count())),
                           kMostPiecesAtOnce);
  readers_ = static_cast<unsigned>(
      within(std::min(slots, host_bytes / 2 / layout.bytes()), options.most_readers()));
  panel_in_slot_.assign(slots, kNoPanel);
  backend_ = on_gpu ? cuda::make_gpu_pixels(layout, slots, readers_)
                    : change::make_cpu_pixels(layout, slots, options.resources.thread_count());
}

PanelStore::PanelSample PanelStore::sample_of(const Window& window,
                                              const std::uint8_t* panel) const {
  const change::PanelLayout& layout = grid_.layout();
  PanelSample sample;
  for (int row = window.top; row < window.bottom; ++row) {
    const std::uint64_t left = std::uint64_t{1} * row * images_.place().width + window.left;
    for (std::uint64_t run = left / sample_step_; run * sample_step_ < left + window.width();
         ++run) {
      // Multiples of the golden ratio keep the sample from falling into columns.
      const std::uint64_t column =
          run * sample_step_ + (run * 0x9E3779B97F4A7C15 >> 32) % sample_step_ - left;
      const std::size_t pixel = std::size_t{1} * (row - window.top) * window.width() + column;
      if (std::cmp_greater_equal(column, window.width()) ||
          panel[layout.validity_offset() + pixel] != change::kValid)
        continue;
      sample.rows.push_back(row);
      change::with_type(layout.type, [&](auto zero) {
        for (std::size_t i = 0; i < layout.variables; ++i)
          sample.values.push_back(
              reinterpret_cast<const decltype(zero)*>(panel + layout.plane_offset(i))[pixel]);
      });
    }
  }
  return sample;
}

change::PixelSample PanelStore::sample(RowRange rows) {
  samples_.erase(samples_.begin(), samples_.lower_bound(grid_.start_of_row(rows.top)));
  change::PixelSample sample = {grid_.layout().variables};
  for (const auto& [panel, own] : samples_) {
    const auto place_of = [&, &taken = own](int row) {
      return taken.values.begin() +
             (std::ranges::lower_bound(taken.rows, row) - taken.rows.begin()) *
                 static_cast<std::ptrdiff_t>(sample.variables);
    };
    sample.values.insert(sample.values.end(), place_of(rows.top), place_of(rows.bottom));
  }
  return sample;
}

void PanelStore::use(change::Screen screen) {
  if (!screen.is_empty() || !screen_.is_empty()) std::ranges::fill(panel_in_slot_, kNoPanel);
  screen_ = std::move(screen);
}

void PanelStore::load(std::span<const PanelInSlot> wave, const Progress& progress) {
  std::vector<PanelInSlot> missing;
  std::ranges::copy_if(wave, std::back_inserter(missing),
                       [&](PanelInSlot at) { return panel_in_slot_[at.slot] != at.panel; });
  for (const PanelInSlot at : missing) samples_[at.panel];
  ThreadRelay relay;
  parallel_for(missing.size(), readers_, [&](std::size_t i, unsigned thread) {
    if (thread == 0) progress(fraction(i, missing.size()));
    const ThreadRelay::Scope relayed(relay);
    const PanelInSlot at = missing[i];
    backend_->load(at.slot, thread, [&](std::uint8_t* panel) {
      const Window window = grid_.window(at.panel);
      images_.read(window, grid_.layout(), panel);
      samples_.at(at.panel) = sample_of(window, panel);
      screen_.apply(grid_.layout(), window.area(), panel);
    });
    panel_in_slot_[at.slot] = at.panel;
  });
  reads_ += missing.size();
}

void PanelStore::add(std::span<const PanelInSlot> wave, RowRange rows,
                     const change::Weighting& weighting, const Progress& progress,
                     change::Moments& moments) {
  std::vector<change::Piece> pieces;
  for (const PanelInSlot at : wave) {
    const Window window = grid_.window(at.panel);
    const auto start_of = [&](int row) {
      return static_cast<std::uint32_t>(std::clamp(row - window.top, 0, window.height()) *
                                        window.width());
    };
    const std::uint32_t end = start_of(rows.bottom);
    for (std::uint32_t first = start_of(rows.top); first < end; first += change::kPiecePixels) {
      pieces.push_back({static_cast<std::uint32_t>(at.slot), first,
                        std::min(change::kPiecePixels, end - first)});
    }
  }
  const change::PieceSums shape = {moments.variables()};
  for (std::size_t first = 0; first < pieces.size(); first += pieces_at_once_) {
    progress(fraction(first, pieces.size()));
    const std::size_t count = std::min(pieces_at_once_, pieces.size() - first);
    sums_.resize(std::max(sums_.size(), count * shape.size()));
    backend_->sum(std::span(pieces).subspan(first, count), weighting, sums_.data());
    for (std::size_t piece = 0; piece < count; ++piece) {
      const double* sums = &sums_[piece * shape.size()];
      moments.add_sums(sums, [=](std::size_t i, std::size_t j) { return sums[shape.place(i, j)]; });
    }
  }
}

change::Moments PanelStore::sum(RowRange rows, const change::Weighting& weighting,
                                const Progress& progress) {
  const std::size_t first = grid_.start_of_row(rows.top);
  const std::size_t count = grid_.end_of_row(rows.bottom - 1) - first;
  // The panels that stay take their slots in rotation, so as the rows move down, each that arrives
  // replaces one that has left. The rest pass through the last few slots, in waves.
  const std::size_t slots = panel_in_slot_.size();
  const std::size_t staying = count <= slots ? slots : slots - readers_;
  change::Moments moments(grid_.layout().variables);
  for (std::size_t done = 0; done < count;) {
    const bool stays = done < staying;
    std::vector<PanelInSlot> wave(std::min<std::size_t>(stays ? staying : readers_, count - done));
    for (std::size_t i = 0; i < wave.size(); ++i)
      wave[i] = {first + done + i, stays ? (first + i) % staying : staying + i};
    const Progress part =
        part_of(progress, fraction(done, count), fraction(done + wave.size(), count));
    load(wave, part_of(part, 0, 0.8));
    add(wave, rows, weighting, part_of(part, 0.8, 1), moments);
    done += wave.size();
  }
  return moments;
}

}  // namespace spt
