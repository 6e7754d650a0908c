// Sets of cells as runs along rows, whose memory follows their outline and not the raster's size.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace spt::fill {

/// left <= x < right.
struct Run {
  int y;
  int left;
  int right;
  std::size_t first;  ///< The number of its first cell, counting through the set row by row.

  std::size_t size() const { return static_cast<std::size_t>(right - left); }
};

class Runs {
 public:
  Runs(int width, int height) : width_(width), height_(height) {}

  /// In the order of `y` and then of `left`. Cuts off what is beyond the sides, and joins runs that
  /// meet.
  void add(int y, std::int64_t left, std::int64_t right);

  int width() const { return width_; }
  int height() const { return height_; }
  std::size_t cells() const { return runs_.empty() ? 0 : runs_.back().first + runs_.back().size(); }
  std::span<const Run> all() const { return runs_; }
  /// top <= y < bottom. Rows outside the raster are empty.
  std::span<const Run> rows(std::int64_t top, std::int64_t bottom) const;
  std::span<const Run> row(std::int64_t y) const { return rows(y, y + 1); }
  /// Those of a row that end after `x`.
  std::span<const Run> row_from(int x, int y) const;
  /// The cell's number, if it is in the set.
  std::optional<std::size_t> find(int x, int y) const;
  /// Calls visit(x, y, number) for each cell in turn.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Run& run : runs_) {
      for (int x = run.left; x < run.right; ++x) visit(x, run.y, run.first + (x - run.left));
    }
  }

 private:
  int width_;
  int height_;
  std::vector<Run> runs_;
  std::vector<std::size_t> row_starts_;  ///< Up to the last row that has a run.
};

/// A value for each cell of a set.
struct Cells {
  explicit Cells(Runs set);

  double* of(const Run& run) const { return values.get() + run.first; }

  Runs runs;
  std::shared_ptr<double[]> values;
};

Runs without(const Runs& set, const Runs& removed);
Runs united(const Runs& a, const Runs& b);
Runs complement(const Runs& set);
/// With every cell that is at most `steps` moves along rows and columns away.
Runs widened(const Runs& set, int steps);
/// With every cell from `before` above and left of one of its own to `after` below and right of it.
Runs boxed(const Runs& set, int before, int after);
/// The cells whose centre is more than `distance` from that of each cell outside the set.
Runs deeper_than(const Runs& set, double distance);

/// The parts of a set, in the order of their first cells.
class Parts {
 public:
  /// Two cells are joined if they are at most `steps` moves apart.
  Parts(const Runs& set, int steps);

  std::size_t size() const { return starts_.size() - 1; }
  /// In the set's order, and with its numbers.
  std::span<const Run> operator[](std::size_t part) const {
    return std::span(runs_).subspan(starts_[part], starts_[part + 1] - starts_[part]);
  }

 private:
  std::vector<Run> runs_;
  std::vector<std::size_t> starts_;
};

struct Bounds {
  int left;
  int top;
  int right;
  int bottom;
  std::size_t cells;  ///< Of the runs.

  /// Not for an empty list.
  static Bounds of(std::span<const Run> runs);
  int width() const { return right - left; }
  int height() const { return bottom - top; }
  std::size_t area() const { return static_cast<std::size_t>(width()) * height(); }
};

/// Which holes to fill. A hole is a set of missing cells that are joined by their sides.
struct HoleLimits {
  bool inner_only = false;
  std::optional<std::uint64_t> most_cells;
  std::optional<double> farthest;  ///< From a known cell, in cells.
};

Runs chosen_cells(const Runs& missing, const HoleLimits& limits);

}  // namespace spt::fill
