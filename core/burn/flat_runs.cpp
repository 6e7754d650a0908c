#include "core/burn/flat_runs.h"

#include <bit>
#include <climits>
#include <optional>
#include <utility>

#include "core/burn/host_canvas.h"
#include "core/common/parallel.h"

namespace spt::burn {
namespace {

void append(const FlatRow::Stretch& stretch, std::span<const std::uint64_t> words, FlatRow& out) {
  FlatRow::Stretch* last = out.stretches.empty() ? nullptr : &out.stretches.back();
  bool goes_on = last != nullptr && last->band == stretch.band && last->end == stretch.first;
  for (std::size_t i = 0; goes_on && i < words.size(); ++i)
    goes_on = words[i] == out.words[out.words.size() - words.size() + i];
  if (goes_on) {
    last->end = stretch.end;
    return;
  }
  out.stretches.push_back(stretch);
  for (const std::uint64_t word : words) out.words.push_back(word);
}

// For a merge that chooses. It sweeps a row from left to right, with the runs over the present
// column in a heap that has the winner on top.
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
    int band = 0;
    int at = 0;
    for (std::size_t next = 0; next < runs.size() || !open_.empty();) {
      if (open_.empty()) std::tie(band, at) = std::pair(runs[next].band, runs[next].first);
      const auto next_start = [&] {
        return next < runs.size() && runs[next].band == band ? runs[next].first : INT_MAX;
      };
      for (; next_start() == at; ++next) {
        open_.push_back({size_ > 0 ? *words_of(next) : static_cast<std::uint64_t>(runs[next].end),
                         layout_.merge == Merge::largest ? words_of(next)[1] : 0, next});
        std::ranges::push_heap(open_);
      }
      const std::size_t top = open_.front().run;
      const int end = std::min(next_start(), runs[top].end);
      append({band, at, end}, {words_of(top), size_}, out);
      for (at = end; !open_.empty() && runs[open_.front().run].end <= at; open_.pop_back())
        std::ranges::pop_heap(open_);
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

  PixelLayout layout_;
  std::size_t size_;  ///< Words of a pixel.
  std::vector<std::uint64_t> words_;
  std::vector<OpenRun> open_;
};

// For a sum. Each run leaves a step up at its first column and a step down at its end, and the
// steps are then added up from left to right.
class RowSum {
 public:
  explicit RowSum(const Canvas& tile)
      : layout_(tile.layout),
        left_(tile.window.left),
        has_step_(tile.window.width() / 64 + 1),
        step_of_column_(tile.window.width() + std::size_t{1}) {}

  /// Sorts `runs`, which are of one row, by band.
  void flatten(std::vector<Run>& runs, FlatRow& out) {
    if (!std::ranges::is_sorted(runs, {}, &Run::band)) std::ranges::sort(runs, {}, &Run::band);
    for (auto run = runs.begin(); run != runs.end();) {
      const int band = run->band;
      steps_.clear();
      Range columns;
      for (; run != runs.end() && run->band == band; ++run) {
        add_steps(*run);
        columns.add(Range{1.0 * run->first - left_, 1.0 * run->end - left_});
      }
      add_up(band, static_cast<std::size_t>(columns.min) / 64,
             static_cast<std::size_t>(columns.max) / 64, out);
    }
  }

 private:
  static constexpr std::size_t kSpecials = 3;

  std::uint64_t* step_at(int column) {
    const auto place = static_cast<std::size_t>(column - left_);
    const std::uint64_t bit = std::uint64_t{1} << place % 64;
    if ((has_step_[place / 64] & bit) == 0) {
      has_step_[place / 64] |= bit;
      step_of_column_[place] = static_cast<std::uint32_t>(steps_.size() / size_);
      for (std::size_t i = 0; i < size_; ++i) steps_.push_back(0);
    }
    return &steps_[step_of_column_[place] * size_];
  }

  void add_steps(const Run& run) {
    add_exactly<OwnWords>(layout_, own_.data(), run.value);
    for (std::size_t bit = 0; layout_.has_specials && bit < kSpecials; ++bit)
      own_[words_ + 1 + bit] = own_[layout_.limbs] >> bit & 1;
    own_[words_] = 1;
    std::uint64_t* up = step_at(run.first);
    for (std::size_t i = 0; i < size_; ++i) up[i] += own_[i];
    std::uint64_t* down = step_at(run.end);
    for (std::size_t i = 0; i < size_; ++i) down[i] -= std::exchange(own_[i], 0);
  }

  // The total is zero again at the end.
  void add_up(int band, std::size_t first_word, std::size_t last_word, FlatRow& out) {
    int from = 0;
    for (std::size_t word = first_word; word <= last_word; ++word) {
      for (std::uint64_t& bits = has_step_[word]; bits != 0; bits &= bits - 1) {
        const std::size_t place = 64 * word + std::countr_zero(bits);
        const int column = left_ + static_cast<int>(place);
        if (total_[words_] != 0) append({band, from, column}, {total_.data(), words_}, out);
        from = column;
        for (std::size_t i = 0; i < size_; ++i)
          total_[i] += steps_[step_of_column_[place] * size_ + i];
        if (!layout_.has_specials) continue;
        std::uint64_t& flags = total_[layout_.limbs] = 0;
        for (std::size_t bit = 0; bit < kSpecials; ++bit)
          flags |= total_[words_ + 1 + bit] != 0 ? 1U << bit : 0;
      }
    }
  }

  PixelLayout layout_;
  std::size_t words_ = layout_.words;
  /// A step has a pixel's words and a count of runs. Flags cannot be subtracted, so each has a
  /// count too.
  std::size_t size_ = words_ + 1 + (layout_.has_specials ? kSpecials : 0);
  int left_;
  std::vector<std::uint64_t> has_step_;  ///< A bit for each column.
  std::vector<std::uint32_t> step_of_column_;
  std::vector<std::uint64_t> steps_;
  std::vector<std::uint64_t> own_ = std::vector<std::uint64_t>(size_);
  std::vector<std::uint64_t> total_ = own_;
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
  std::vector<std::optional<RowSum>> sums(threads);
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
      flat.stretches.clear();
      flat.words.clear();
      if (tile.layout.merge == Merge::sum) {
        (sums[thread] ? *sums[thread] : sums[thread].emplace(tile)).flatten(runs, flat);
      } else {
        sweep.flatten(runs, flat);
      }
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
