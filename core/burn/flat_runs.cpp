#include "core/burn/flat_runs.h"

#include <array>
#include <climits>

#include "core/burn/host_canvas.h"
#include "core/common/parallel.h"

namespace spt::burn {
namespace {

// Sweeps a row from left to right, with the runs over the present column in a heap.
class RowSweep {
 public:
  explicit RowSweep(const PixelLayout& layout) : layout_(layout), size_(layout.words) {}

  /// Sorts `runs`, which are of one row.
  void flatten(std::vector<Run>& runs, FlatRow& out) {
    std::ranges::sort(runs, {},
                      [](const Run& run) { return std::int64_t{run.band} << 32 | run.first; });
    words_.assign(runs.size() * size_, 0);
    for (std::size_t i = 0; i < runs.size(); ++i)
      merge_value<OwnWords>(layout_, words_of(i), runs[i].value, runs[i].rank);
    total_.assign(size_, 0);
    out.stretches.clear();
    out.words.clear();
    int band = 0;
    int at = 0;
    for (std::size_t next = 0; next < runs.size() || !open_.empty();) {
      if (open_.empty()) std::tie(band, at) = std::pair(runs[next].band, runs[next].first);
      const auto next_start = [&] {
        return next < runs.size() && runs[next].band == band ? runs[next].first : INT_MAX;
      };
      for (; next_start() == at; ++next) enter(runs[next], next);
      const std::size_t top = open_.front().run;
      const int end = std::min(next_start(), runs[top].end);
      append({band, at, end}, layout_.merge == Merge::sum ? total_.data() : words_of(top), out);
      at = end;
      while (!open_.empty() && runs[open_.front().run].end <= at) leave();
    }
  }

 private:
  struct OpenRun {
    std::uint64_t priority;
    std::uint64_t tie_breaker;
    std::size_t run;

    auto operator<=>(const OpenRun&) const = default;
  };

  std::uint64_t* words_of(std::size_t run) { return words_.data() + run * size_; }

  // A sum changes where any run ends, so the first to end is on top. Otherwise the winner is.
  void enter(const Run& run, std::size_t index) {
    const auto end = static_cast<std::uint64_t>(run.end);
    const bool is_sum = layout_.merge == Merge::sum;
    open_.push_back({is_sum      ? ~end
                     : size_ > 0 ? *words_of(index)
                                 : end,
                     layout_.merge == Merge::largest ? words_of(index)[1] : 0, index});
    std::ranges::push_heap(open_);
    if (is_sum) add_to_total(index, 1);
  }

  void leave() {
    if (layout_.merge == Merge::sum) add_to_total(open_.front().run, -1);
    std::ranges::pop_heap(open_);
    open_.pop_back();
  }

  void add_to_total(std::size_t run, int sign) {
    const std::uint64_t* words = words_of(run);
    for (std::size_t i = 0; i < size_; ++i)
      total_[i] += static_cast<std::uint64_t>(sign) * words[i];
    if (!layout_.has_specials) return;
    // Flags cannot be subtracted, so each has a count.
    std::uint64_t& flags = total_[layout_.limbs] = 0;
    for (std::size_t bit = 0; bit < special_counts_.size(); ++bit) {
      special_counts_[bit] += (words[layout_.limbs] >> bit & 1) != 0 ? sign : 0;
      flags |= special_counts_[bit] > 0 ? 1U << bit : 0;
    }
  }

  void append(const FlatRow::Stretch& stretch, const std::uint64_t* words, FlatRow& out) const {
    FlatRow::Stretch* last = out.stretches.empty() ? nullptr : &out.stretches.back();
    if (last != nullptr && last->band == stretch.band && last->end == stretch.first &&
        std::equal(words, words + size_, out.words.data() + out.words.size() - size_)) {
      last->end = stretch.end;
      return;
    }
    out.stretches.push_back(stretch);
    for (std::size_t i = 0; i < size_; ++i) out.words.push_back(words[i]);
  }

  PixelLayout layout_;
  std::size_t size_;  ///< Words of a pixel.
  std::vector<std::uint64_t> words_;
  std::vector<OpenRun> open_;
  std::vector<std::uint64_t> total_;
  std::array<std::int64_t, 3> special_counts_{};
};

// Calls visit(row, its flat form) for each row that has runs.
void for_each_flat_row(const RunStore::Batch& batch, const Canvas& tile, unsigned threads,
                       const std::function<void()>& tick,
                       const std::function<void(int, const FlatRow&)>& visit) {
  constexpr int kRowsOfATask = 32;
  constexpr std::size_t kRunsForAThread = 4096;
  std::size_t count = 0;
  for (const std::span<const Run> list : batch) count += list.size();
  const Window& window = tile.window;
  const auto flatten_rows = [&](std::size_t task, unsigned thread) {
    if (thread == 0) tick();
    const int top = window.top + static_cast<int>(task) * kRowsOfATask;
    RunStore::Batch rest;
    for (const std::span<const Run> list : batch)
      rest.emplace_back(std::ranges::lower_bound(list, top, {}, &Run::row), list.end());
    RowSweep sweep(tile.layout);
    std::vector<Run> runs;
    FlatRow flat;
    for (int row = top; row - top < kRowsOfATask && row < window.bottom; ++row) {
      runs.clear();
      for (std::span<const Run>& list : rest) {
        for (; !list.empty() && list.front().row == row; list = list.subspan(1))
          runs.push_back(list.front());
      }
      if (runs.empty()) continue;
      sweep.flatten(runs, flat);
      visit(row, flat);
    }
  };
  parallel_for((window.height() - 1) / kRowsOfATask + 1,
               std::clamp<std::size_t>(count / kRunsForAThread, 1, threads), flatten_rows);
}

}  // namespace

std::size_t FlatRow::find(int band, int column) const {
  const auto is_before = [&](const Stretch& stretch) {
    return stretch.band < band || (stretch.band == band && stretch.end <= column);
  };
  return std::ranges::partition_point(stretches, is_before) - stretches.begin();
}

std::vector<FlatRow> flatten(const RunStore::Batch& batch, const Canvas& tile, unsigned threads,
                             const std::function<void()>& tick) {
  std::vector<FlatRow> rows(tile.window.height());
  for_each_flat_row(batch, tile, threads, tick,
                    [&](int row, const FlatRow& flat) { rows[row - tile.window.top] = flat; });
  return rows;
}

void paint_runs(const RunStore::Batch& batch, const Canvas& tile, unsigned threads,
                const std::function<void()>& tick) {
  for_each_flat_row(batch, tile, threads, tick, [&](int row, const FlatRow& flat) {
    const std::uint64_t* words = flat.words.data();
    for (const auto [band, first, end] : flat.stretches) {
      const std::size_t start = tile.index(first, row, band);
      std::fill_n(tile.reached + start, end - first, 1);
      for (int i = 0; tile.layout.words > 0 && i < end - first; ++i)
        merge_words(tile.layout, tile.words_at(start + i), words);
      words += tile.layout.words;
    }
  });
}

}  // namespace spt::burn
