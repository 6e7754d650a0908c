// What a fill minimises, and the equation that this gives for one cell.
#pragma once

#include "core/fill/level.h"

namespace spt::fill {

/// Thin-plate energy alone leaves a surface undecided where the known cells lie on a line, and its
/// equations are too ill-conditioned for doubles across thousands of cells.
inline constexpr double kLeastTension = 1e-6;

/// The defaults. With them a slope carries on for about 6 cells, and for about 100.
inline constexpr double kTensionOfOpenGround = 0.03;
inline constexpr double kTensionOfAnEnclosedVoid = 1e-4;

/// The coefficients of one cell's equation, by the offset of the cell that each multiplies.
struct Equation {
  double coefficients[5][5] = {};

  SPT_PORTABLE double& operator()(int x, int y) { return coefficients[y + 2][x + 2]; }
};

/// The derivative, by one cell's value, of half of
///
///     (1 - tension) (u_xx^2 + 2 u_xy^2 + u_yy^2) + tension (u_x^2 + u_y^2)
///
/// summed over the grid, in lengths that give a cell an area of 1. A difference counts only if all
/// its cells are `present(x, y)`, which makes the edges free. `aspect` points to the width over the
/// height of this row's cells, between those of the rows above and below.
template <typename Present>
SPT_PORTABLE Equation smoothness_equation(double tension, const double* aspect, Present present) {
  const double bending = 1 - tension;
  Equation equation;
  SPT_UNROLL
  for (int middle = -1; middle <= 1; ++middle) {
    const double own = middle == 0 ? -2 * bending : bending;
    if (present(middle - 1, 0) && present(middle, 0) && present(middle + 1, 0)) {
      const double weight = own / (aspect[0] * aspect[0]);
      equation(middle - 1, 0) += weight;
      equation(middle, 0) -= 2 * weight;
      equation(middle + 1, 0) += weight;
    }
    if (present(0, middle - 1) && present(0, middle) && present(0, middle + 1)) {
      const double weight = own * (aspect[middle] * aspect[middle]);
      equation(0, middle - 1) += weight;
      equation(0, middle) -= 2 * weight;
      equation(0, middle + 1) += weight;
    }
  }
  SPT_UNROLL
  for (int corner = 0; corner < 4; ++corner) {
    const int x = corner % 2 * 2 - 1;
    const int y = corner / 2 * 2 - 1;
    if (!present(x, 0) || !present(0, y) || !present(x, y)) continue;
    equation(0, 0) += 2 * bending;
    equation(x, 0) -= 2 * bending;
    equation(0, y) -= 2 * bending;
    equation(x, y) += 2 * bending;
  }
  SPT_UNROLL
  for (int side = -1; side <= 1; side += 2) {
    const double across = present(side, 0) ? tension / aspect[0] : 0;
    const double down = present(0, side) ? tension * ((aspect[0] + aspect[side]) / 2) : 0;
    equation(0, 0) += across + down;
    equation(side, 0) -= across;
    equation(0, side) -= down;
  }
  return equation;
}

/// A least-squares term: `weight` times the square of the bilinear surface's distance from `value`.
/// Cell centres are at whole `x` and `y`.
struct Sample {
  double x;
  double y;
  double value;
  double weight;
};

/// The first of the two cells, out of `cells` along an axis, between which a position is
/// interpolated. In the outer half of an edge cell it is extrapolated.
SPT_PORTABLE int first_cell(double position, int cells) {
  return clamped(static_cast<int>(position), 0, greater(cells - 2, 0));
}

}  // namespace spt::fill
