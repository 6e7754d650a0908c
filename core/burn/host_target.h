// Where the CPU's rules put what they find: on a canvas that all threads share, or in runs.
#pragma once

#include <array>
#include <utility>

#include "core/burn/accumulator.h"
#include "core/burn/backend.h"

namespace spt::burn {

/// For one thread and one block.
class HostTarget {
 public:
  /// What decides the quickest way to stamp a canvas.
  struct Access {
    bool is_alone;      ///< No other thread draws on it.
    bool is_scattered;  ///< The block's pixels are too many to stay in the cache.
  };

  /// With `runs`, the canvas gives only the window and the layout.
  HostTarget(const Canvas& canvas, RunList* runs, const Checkpoint& checkpoint, Access access = {})
      : canvas_(canvas), runs_(runs), checkpoint_(checkpoint), access_(access) {}

  const Canvas& canvas() const { return canvas_; }
  bool is_alone() const { return access_.is_alone; }

  /// For a cover canvas of one band. The pixel is in the window.
  void cover(int column, int row) const {
    if (runs_ != nullptr) return runs_->add({0, 0, row, column, column + 1, 0});
    set_reached(canvas_.reached + canvas_.index(column, row, 0));
  }

  /// A bit for each of 1 to 64 pixels of a row, clear if drawing that one again can change nothing.
  std::uint64_t open_cells(int column, int row, int count) const {
    std::uint64_t open = ~std::uint64_t{0} >> (64 - count);
    if (runs_ != nullptr || canvas_.layout.merge != Merge::cover || canvas_.bands > 1) return open;
    const std::uint8_t* flags = canvas_.reached + canvas_.index(column, row, 0);
    for (int i = 0; i < count; ++i)
      open ^= std::uint64_t{__atomic_load_n(flags + i, __ATOMIC_RELAXED)} << i;
    return open;
  }

  void put(const Run& run) {
    if (runs_ != nullptr) return runs_->add(run);
    const std::size_t first = canvas_.index(run.first, run.row, run.band);
    const std::size_t end = first + (run.end - run.first);
    if (end - first == 1 && !access_.is_scattered)
      return stamp(canvas_, first, run.value, run.rank);
    put_stamp({first, end, run.value, run.rank});
  }

  /// Must follow the last put().
  void finish() {
    for (Stamp& waiting : waiting_) apply(std::exchange(waiting, {}));
  }

  /// Notes work on about this many pixels. After enough of it, the burn may be stopped.
  void spend(double pixels) {
    constexpr double kPixelsBetweenCheckpoints = 1 << 20;
    spent_ += pixels;
    if (spent_ < kPixelsBetweenCheckpoints) return;
    spent_ = 0;
    checkpoint_();
  }

  std::vector<std::uint64_t> repaired;  ///< As in LaneReport.

 private:
  struct Stamp {
    std::size_t first = 0;
    std::size_t end = 0;
    std::uint64_t value = 0;
    std::uint64_t rank = 0;
  };

  [[gnu::noinline]] void put_stamp(const Stamp& next) {
    std::uint8_t* flags = canvas_.reached + next.first;
    if (canvas_.layout.merge == Merge::cover)
      return next.end - next.first == 1 ? set_reached(flags)
                                        : set_all_reached(flags, canvas_.reached + next.end);
    __builtin_prefetch(flags, 1);
    __builtin_prefetch(canvas_.words_at(next.first), 1);
    __builtin_prefetch(canvas_.words_at(next.end) - 1, 1);
    apply(std::exchange(waiting_[puts_++ % waiting_.size()], next));
  }

  void apply(const Stamp& next) const {
    const Canvas canvas = canvas_;  // A copy, which the stores below cannot be taken to change.
    if (!access_.is_alone) {
      for (std::size_t pixel = next.first; pixel < next.end; ++pixel)
        stamp(canvas, pixel, next.value, next.rank);
      return;
    }
    if (canvas.layout.words == 1 && canvas.layout.merge != Merge::sum) {
      std::array<std::uint64_t, 2> words{};  // The compiler cannot tell that one is enough.
      merge_value<OwnWords>(canvas.layout, words.data(), next.value, next.rank);
      const std::uint64_t key = words[0];
      for (std::size_t pixel = next.first; pixel < next.end; ++pixel)
        canvas.words[pixel] = std::max(canvas.words[pixel], key);
    } else {
      for (std::size_t pixel = next.first; pixel < next.end; ++pixel)
        merge_value<OwnWords>(canvas.layout, canvas.words_at(pixel), next.value, next.rank);
    }
    std::fill(canvas.reached + next.first, canvas.reached + next.end, 1);
  }

  // Other threads may be setting the same flags, so this cannot be memset.
  static void set_all_reached(std::uint8_t* flag, const std::uint8_t* end) {
    using Eight [[gnu::may_alias]] = std::uint64_t;
    for (; flag < end && reinterpret_cast<std::uintptr_t>(flag) % 8 != 0; ++flag)
      __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
    for (; end - flag >= 8; flag += 8)
      __atomic_store_n(reinterpret_cast<Eight*>(flag), 0x0101010101010101, __ATOMIC_RELAXED);
    for (; flag < end; ++flag) __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
  }

  Canvas canvas_;
  RunList* runs_;
  const Checkpoint& checkpoint_;
  Access access_;
  double spent_ = 0;
  /// An atomic operation would wait for each cache miss in turn. So a stamp waits here while its
  /// memory is fetched, which is safe because their order does not matter.
  std::array<Stamp, 16> waiting_{};
  std::size_t puts_ = 0;
};

/// Gives the values of a CanvasAccumulator to a target.
struct HostAccumulator {
  CanvasAccumulator values;
  HostTarget& target;

  bool counts_once() const { return values.counts_once(); }
  bool wants_first_z() const { return values.wants_first_z(); }
  void add(const Part& part, const Hit& hit) const { add_until(hit.column + 1, part, hit); }

  /// The same hit on each pixel of its row, up to the column before `end`.
  void add_until(int end, const Part& part, const Hit& hit) const {
    if (std::uint64_t value = 0; values.find_value(part, hit, value))
      target.put({value, hit.rank, hit.row, hit.column, end, part.band});
  }
};

}  // namespace spt::burn
