// The steps of a multigrid cycle and of conjugate gradients.
#pragma once

#include "core/fill/setup_steps.h"

namespace spt::fill {

/// Gauss-Seidel on the cells of one colour, none of which depends on another.
template <typename Shape>
struct Smooth {
  Level<Shape> level;
  const double* right_side;
  double* solution;
  int colour;

  Extent extent() const {
    return {divide_up(level.height - Shape::first_row(colour), Shape::kRowStep), level.length};
  }

  SPT_PORTABLE void operator()(int line, int place) const {
    const int y = Shape::first_row(colour) + line * Shape::kRowStep;
    const int phase = Shape::phase(colour, y);
    const std::ptrdiff_t own = level.line_start(phase, y) + place;
    solution[own] =
        (right_side[own] - level.neighbour_sum(solution, phase, y, place)) / level.planes[own];
  }
};

/// out = right_side - A vector.
template <typename Shape>
struct Residual {
  Level<Shape> level;
  const double* right_side;
  const double* vector;
  double* out;

  Extent extent() const { return level.by_lines(); }

  SPT_PORTABLE void operator()(int line, int place) const {
    const int y = line / Shape::kPeriod;
    const int phase = line % Shape::kPeriod;
    const std::ptrdiff_t own = level.line_start(phase, y) + place;
    out[own] = right_side[own] -
               (level.planes[own] * vector[own] + level.neighbour_sum(vector, phase, y, place));
  }
};

/// out = A vector.
struct Multiply {
  Level<Diamond> level;
  const double* vector;
  double* out;

  Extent extent() const { return level.by_lines(); }

  SPT_PORTABLE void operator()(int line, int place) const {
    const int y = line / Diamond::kPeriod;
    const int phase = line % Diamond::kPeriod;
    const std::ptrdiff_t own = level.line_start(phase, y) + place;
    out[own] = level.planes[own] * vector[own] + level.neighbour_sum(vector, phase, y, place);
  }
};

/// to = P' from.
template <typename Shape>
struct Restrict : Transfer<Shape> {
  const double* from;
  double* to;

  Extent extent() const { return {this->coarse.height, this->coarse.width}; }

  SPT_PORTABLE void operator()(int y, int x) const {
    double sum = 0;
    SPT_UNROLL
    for (int i = 0; i < 4; ++i) {
      const double* column =
          from + this->fine.index(this->across.first_child(x) + i, this->down.first_child(y));
      double part = 0;
      SPT_UNROLL
      for (int j = 0; j < 4; ++j)
        part += this->down.share(j) * column[j * Shape::kPeriod * this->fine.pitch];
      sum += this->across.share(i) * part;
    }
    to[this->coarse.index(x, y)] = sum;
  }
};

/// to += P from.
template <typename Shape>
struct Prolong : Transfer<Shape> {
  const double* from;
  double* to;

  Extent extent() const { return {this->fine.height, this->fine.width}; }

  SPT_PORTABLE void operator()(int y, int x) const {
    const std::ptrdiff_t own = this->fine.index(x, y);
    if (this->fine.planes[own] < 0) return;
    const int left = this->across.first_parent(x);
    const int top = this->down.first_parent(y);
    const double u = this->across.first_share(x);
    const double v = this->down.first_share(y);
    const double* first = from + this->coarse.index(left, top);
    const double* second = from + this->coarse.index(left + 1, top);
    const std::ptrdiff_t below = Square::kPeriod * this->coarse.pitch;
    to[own] += v * (u * first[0] + (1 - u) * second[0]) +
               (1 - v) * (u * first[below] + (1 - u) * second[below]);
  }
};

/// The solution in the data's units, row by row.
struct Export {
  Level<Diamond> level;
  Scale scale;
  const double* solution;
  double* out;

  Extent extent() const { return {level.height, level.width}; }

  SPT_PORTABLE void operator()(int y, int x) const {
    out[std::ptrdiff_t{y} * level.width + x] = scale.restored(solution[level.index(x, y)]);
  }
};

}  // namespace spt::fill
