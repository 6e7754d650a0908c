// Marks are how a unit's segments learn of each other. Each segment leaves marks on its own;
// sorted, the marks of one unit and row lie together, and tell which pixels are inside a polygon
// and which a feature has reached more than once.
#pragma once

#include <vector>

#include "core/burn/drawing.h"
#include "core/common/error.h"

namespace spt::burn {

enum class MarkKind : std::uint8_t {
  crossing = 0,    ///< An edge crosses the row's centre line left of this column.
  horizontal = 1,  ///< An edge along the centre line starts or stops left of this column.
  pixel = 2,       ///< A line, a point or a touched ring reaches this pixel.
  /// In a unit of several polygons, a crossing enters one from the left, and this leaves one.
  leaving = 3,
  /// The wide rule leaves no marks of the two middle kinds, and uses them for the ends of a
  /// stretch.
  stroke_start = horizontal,
  stroke_end = pixel,
};

/// A mark is one word. From the top: unit, row, kind, and column + 1 for columns from -1 to width
/// + 1.
class MarkLayout {
 public:
  MarkLayout() = default;
  MarkLayout(const Grid& grid, const Window& window, std::size_t units)
      : top_(window.top),
        column_bits_(bits_for(static_cast<std::size_t>(grid.width) + 2)),
        unit_shift_(column_bits_ + 2 + bits_for(static_cast<std::size_t>(window.height()))),
        bits_(unit_shift_ + bits_for(units)) {}

  int bits() const { return bits_; }
  /// Whether a mark fits one word. If not, the window must have fewer rows.
  bool fits() const { return bits_ < 64; }

  SPT_PORTABLE std::uint64_t mark(std::uint32_t unit, int row, MarkKind kind,
                                  std::int64_t column) const {
    return with(std::uint64_t{unit} << unit_shift_ | static_cast<std::uint64_t>(row - top_)
                                                         << (column_bits_ + 2),
                kind, column);
  }
  /// Another mark of the same unit and row.
  SPT_PORTABLE std::uint64_t with(std::uint64_t mark, MarkKind kind, std::int64_t column) const {
    return (((mark >> column_bits_) & ~std::uint64_t{3}) | static_cast<std::uint64_t>(kind))
               << column_bits_ |
           static_cast<std::uint64_t>(column + 1);
  }
  SPT_PORTABLE std::uint32_t unit(std::uint64_t mark) const {
    return static_cast<std::uint32_t>(mark >> unit_shift_);
  }
  SPT_PORTABLE int row(std::uint64_t mark) const {
    return top_ + static_cast<int>(low(mark, unit_shift_) >> (column_bits_ + 2));
  }
  SPT_PORTABLE MarkKind kind(std::uint64_t mark) const {
    return static_cast<MarkKind>(mark >> column_bits_ & 3);
  }
  SPT_PORTABLE std::int64_t column(std::uint64_t mark) const {
    return static_cast<std::int64_t>(low(mark, column_bits_)) - 1;
  }

 private:
  static int bits_for(std::size_t value) { return 64 - __builtin_clzll(value | 1); }
  SPT_PORTABLE static std::uint64_t low(std::uint64_t mark, int bits) {
    return mark & ((std::uint64_t{1} << bits) - 1);
  }

  int top_ = 0;
  int column_bits_ = 0;
  int unit_shift_ = 0;
  int bits_ = 0;
};

/// What goes with a pixel mark when values come from Z.
struct Visit {
  std::uint64_t rank;
  double z;
};

struct SortedMarks {
  MarkLayout layout;
  const std::uint64_t* marks;
  std::uint32_t count;
  const std::uint32_t* slots;  ///< For each mark, its place in `visits`. Null without Z.
  const Visit* visits;

  /// The index of the first mark that is not below `mark`. It is sought outward from `near`,
  /// because a row of one unit is short.
  SPT_PORTABLE std::uint32_t find(std::uint64_t mark, std::uint32_t near) const {
    std::uint32_t low = near;
    std::uint32_t high = near;
    for (std::uint32_t step = 1; low > 0 && marks[low - 1] >= mark; step *= 2) {
      high = low - 1;
      low -= lesser(step, low);
    }
    for (std::uint32_t step = 1; high < count && marks[high] < mark; step *= 2) {
      low = high + 1;
      high += lesser(step, count - high);
    }
    while (low < high) {
      const std::uint32_t middle = low + (high - low) / 2;
      if (marks[middle] < mark) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

/// Room for marks that is enough for a window of one pixel, so that halving a window always ends.
inline std::size_t mark_capacity(std::size_t points, std::size_t wanted) {
  return lesser<std::size_t>(greater(wanted, 3 * points), INT32_MAX);
}

/// Calls `attempt` on the window. If it returns false, for too many marks, goes on with both
/// halves.
template <typename Attempt>
void in_fitting_windows(const Window& whole, Attempt attempt) {
  std::vector<Window> waiting;
  for (;;) {
    const Window window = waiting.empty() ? whole : waiting.back();
    if (!waiting.empty()) waiting.pop_back();
    if (!attempt(window)) {
      if (window.area() <= 1) throw Error("A feature has too many vertices to be drawn. Split it");
      Window first = window;
      Window second = window;
      if (window.height() > 1) {
        first.bottom = second.top = window.top + window.height() / 2;
      } else {
        first.right = second.left = window.left + window.width() / 2;
      }
      waiting.insert(waiting.end(), {second, first});
    }
    if (waiting.empty()) return;
  }
}

}  // namespace spt::burn
