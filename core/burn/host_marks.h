// The marks of one unit, on the CPU.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/burn/marks.h"

namespace spt::burn {

class HostMarks {
 public:
  struct Stroke {
    int row = 0;
    int first = 0;
    int end = 0;  ///< Zero for none.
  };

  void restart(const MarkLayout& layout, std::size_t capacity, bool with_visits) {
    layout_ = layout;
    capacity_ = capacity;
    with_visits_ = with_visits;
    overflowed_ = false;
    marks_.clear();
    visits_.clear();
    take_strokes([](const Stroke&) {});
  }

  void add(std::uint32_t unit, int row, MarkKind kind, std::int64_t column, Visit visit) {
    if (marks_.size() == capacity_) {
      overflowed_ = true;
      return;
    }
    marks_.push_back(layout_.mark(unit, row, kind, column));
    if (with_visits_) visits_.push_back(visit);
  }

  /// The stretches of neighbouring segments mostly overlap, so each row's latest waits for more.
  void add_stroke(std::uint32_t unit, int row, int first, int end) {
    unit_ = unit;
    Stroke& open = open_[row % open_.size()];
    if (open.end == 0) {
      open_rows_.push_back(row);
    } else if (open.row == row && first <= open.end && end >= open.first) {
      first = std::min(first, open.first);
      end = std::max(end, open.end);
    } else {
      mark(open);
    }
    open = {row, first, end};
  }

  /// Makes marks of the waiting strokes. If there are no other marks, no two of those strokes
  /// overlap, and `paint` gets them instead.
  void settle_strokes(const auto& paint) {
    if (marks_.empty()) return take_strokes(paint);
    take_strokes([&](const Stroke& stroke) { mark(stroke); });
  }

  bool overflowed() const { return overflowed_; }

  SortedMarks sort() {
    if (with_visits_) {
      slots_.resize(marks_.size());
      std::iota(slots_.begin(), slots_.end(), 0);
      std::ranges::sort(slots_, {}, [&](std::uint32_t slot) { return marks_[slot]; });
    }
    std::sort(marks_.begin(), marks_.end());
    return {layout_, marks_.data(), static_cast<std::uint32_t>(marks_.size()), slots_.data(),
            visits_.data()};
  }

 private:
  void mark(const Stroke& stroke) {
    add(unit_, stroke.row, MarkKind::stroke_start, stroke.first, {});
    add(unit_, stroke.row, MarkKind::stroke_end, stroke.end, {});
  }
  void take_strokes(const auto& take) {
    for (const int row : open_rows_) take(std::exchange(open_[row % open_.size()], {}));
    open_rows_.clear();
  }

  std::array<Stroke, 4096> open_{};
  std::vector<int> open_rows_;
  std::uint32_t unit_ = 0;
  MarkLayout layout_;
  std::size_t capacity_ = 0;
  bool with_visits_ = false;
  bool overflowed_ = false;
  std::vector<std::uint64_t> marks_;
  std::vector<std::uint32_t> slots_;
  std::vector<Visit> visits_;
};

}  // namespace spt::burn
