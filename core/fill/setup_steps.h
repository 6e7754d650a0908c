// The steps that build the matrices. A step is called once for each place in its extent, in any
// order, on either device.
#pragma once

#include <cfloat>

#include "core/fill/energy.h"
#include "core/fill/runs.h"

namespace spt::fill {

/// Maps the data's range onto -1 to 1, so that neither its offset nor its size costs precision.
struct Scale {
  double centre = 0;
  double radius = 1;

  SPT_PORTABLE double reduced(double value) const { return (value - centre) / radius; }
  SPT_PORTABLE double restored(double value) const { return centre + value * radius; }
};

/// Gives one value to some of the cells, which lie row by row.
struct SetRuns {
  const Run* runs;
  int count;
  int width;
  double value;
  double* cells;

  Extent extent() const { return {count, 1}; }
  SPT_PORTABLE void operator()(int number, int /*place*/) const {
    const Run run = runs[number];
    for (int x = run.left; x < run.right; ++x) cells[std::ptrdiff_t{run.y} * width + x] = value;
  }
};

/// As Samples has them. Null for none.
struct SampleRows {
  Sample* samples = nullptr;
  std::size_t* starts = nullptr;
};

/// The finest level's matrix and right-hand side.
struct Assemble {
  Level<Diamond> level;
  double* right_side;
  double tension;
  Scale scale;
  const double* aspects;  ///< From the row above the first.
  const double* cells;    ///< As Problem::cells.
  SampleRows data;
  SampleRows ties;

  Extent extent() const { return level.by_rows(); }

  SPT_PORTABLE void operator()(int y, int x) const {
    const std::ptrdiff_t own = level.index(x, y);
    if (x >= level.width || (cells != nullptr && !(cell(x, y) > DBL_MAX))) {
      level.planes[own] = kInert;
      return;
    }
    Equation equation = smoothness_equation(
        tension, aspects + y + 1, [&](int dx, int dy) { return is_present(x + dx, y + dy); });
    double sum = 0;
    if (data.samples != nullptr) add_samples(data, x, y, equation, sum);
    if (ties.samples != nullptr) add_samples(ties, x, y, equation, sum);
    if (cells != nullptr) move_known_cells(x, y, equation, sum);
    right_side[own] = sum;
    SPT_UNROLL
    for (int plane = 0; plane < Diamond::kPlanes; ++plane)
      level.planes[plane * level.stride() + own] = equation(offset_of(plane).x, offset_of(plane).y);
  }

  SPT_PORTABLE double cell(int x, int y) const {
    return cells[std::ptrdiff_t{y} * level.width + x];
  }

  SPT_PORTABLE bool is_present(int x, int y) const {
    return x >= 0 && x < level.width && y >= 0 && y < level.height &&
           (cells == nullptr || cell(x, y) >= -DBL_MAX);
  }

  SPT_PORTABLE void move_known_cells(int x, int y, Equation& equation, double& sum) const {
    for (int dy = -2; dy <= 2; ++dy) {
      for (int dx = -2; dx <= 2; ++dx) {
        if (equation(dx, dy) == 0 || cell(x + dx, y + dy) > DBL_MAX) continue;
        sum -= equation(dx, dy) * scale.reduced(cell(x + dx, y + dy));
        equation(dx, dy) = 0;
      }
    }
  }

  SPT_PORTABLE std::size_t first_sample(SampleRows rows, int left, int top) const {
    std::size_t low = rows.starts[top];
    for (std::size_t high = rows.starts[top + 1]; low < high;) {
      const std::size_t middle = low + (high - low) / 2;
      if (first_cell(rows.samples[middle].x, level.width) < left) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  SPT_PORTABLE void add_samples(SampleRows rows, int x, int y, Equation& equation,
                                double& sum) const {
    for (int top = greater(y - 1, 0); top <= y; ++top) {
      for (std::size_t i = first_sample(rows, x - 1, top); i < rows.starts[top + 1]; ++i) {
        const Sample sample = rows.samples[i];
        const int left = first_cell(sample.x, level.width);
        if (left > x) break;
        const double u = level.width > 1 ? sample.x - left : 0;
        const double v = level.height > 1 ? sample.y - top : 0;
        const double own = sample.weight * (x == left ? 1 - u : u) * (y == top ? 1 - v : v);
        equation(left - x, top - y) += own * (1 - u) * (1 - v);
        equation(left - x + 1, top - y) += own * u * (1 - v);
        equation(left - x, top - y + 1) += own * (1 - u) * v;
        equation(left - x + 1, top - y + 1) += own * u * v;
        sum += own * scale.reduced(sample.value);
      }
    }
  }
};

/// How one axis of a level follows from the coarser level's: unchanged, or by the subdivision of
/// quadratic B-splines. Those have the continuous slope that a thin plate needs, and are the widest
/// that keep the coarse stencils within 5 x 5.
struct Axis {
  int ratio = 2;  ///< 1 or 2.

  int coarse_cells(int fine) const { return ratio == 1 ? fine : (fine + 1) / 2 + 1; }
  /// A coarse cell has a share in four fine cells, from this one on.
  SPT_PORTABLE int first_child(int coarse) const { return ratio * coarse - 2; }
  SPT_PORTABLE double share(int child) const {
    if (ratio == 1) return child == 2 ? 1 : 0;
    return child == 0 || child == 3 ? 0.25 : 0.75;
  }
  /// A fine cell is made of this coarse cell and the next.
  SPT_PORTABLE int first_parent(int fine) const { return fine >> (ratio - 1); }
  SPT_PORTABLE double first_share(int fine) const { return share(2 + (fine & (ratio - 1))); }
};

struct Axes {
  static constexpr int kSide = 8;  ///< Four children, and the stencil's reach on each side.
  /// A coarse cell's row of P'A, for the interpolation P and the fine matrix A.
  using Patch = double[kSide][kSide];

  Axis across;
  Axis down;

  /// The entry of P'AP that couples the cell to another.
  SPT_PORTABLE double coupling(const Patch& patch, Offset to) const {
    const int left = 2 + across.ratio * to.x;
    const int top = 2 + down.ratio * to.y;
    double sum = 0;
    for (int j = 0; j < lesser(4, kSide - top); ++j) {
      for (int i = greater(0, -left); i < lesser(4, kSide - left); ++i)
        sum += across.share(i) * down.share(j) * patch[top + j][left + i];
    }
    return sum;
  }
};

/// Two neighbouring levels. The interpolation P leaves out inert cells.
template <typename Shape>
struct Transfer {
  Level<Shape> fine;
  Level<Square> coarse;
  Axis across;
  Axis down;
};

/// The coarse matrix P'AP, which knows of every known cell and sample, however small.
template <typename Shape>
struct Coarsen : Transfer<Shape> {
  using Patch = Axes::Patch;

  Extent extent() const { return this->coarse.by_rows(); }

  SPT_PORTABLE void operator()(int y, int x) const {
    const Level<Square>& level = this->coarse;
    const std::ptrdiff_t own = level.index(x, y);
    Patch patch = {};
    if (x >= level.width || !add_children(x, y, patch)) {
      level.planes[own] = kInert;
      return;
    }
    SPT_UNROLL
    for (int plane = 0; plane < Square::kPlanes; ++plane)
      level.planes[plane * level.stride() + own] =
          Axes{this->across, this->down}.coupling(patch, offset_of(plane));
  }

  /// Makes `patch` a row of P'A. False if every child is inert.
  SPT_PORTABLE bool add_children(int x, int y, Patch& patch) const {
    const Level<Shape>& level = this->fine;
    bool any = false;
    for (int j = 0; j < 4; ++j) {
      for (int i = 0; i < 4; ++i) {
        const int column = this->across.first_child(x) + i;
        const int row = this->down.first_child(y) + j;
        const double share = this->across.share(i) * this->down.share(j);
        const std::ptrdiff_t child = level.index(column, row);
        if (share == 0 || !(level.planes[child] > 0)) continue;
        any = true;
        patch[j + 2][i + 2] += share * level.planes[child];
        SPT_UNROLL
        for (int plane = 1; plane < Shape::kPlanes; ++plane) {
          const Offset to = offset_of(plane);
          const double* couplings = level.planes + plane * level.stride();
          patch[j + 2 + to.y][i + 2 + to.x] += share * couplings[child];
          patch[j + 2 - to.y][i + 2 - to.x] +=
              share * couplings[level.index(column - to.x, row - to.y)];
        }
      }
    }
    return any;
  }
};

}  // namespace spt::fill
