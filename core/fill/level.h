// One grid of the multigrid hierarchy, and where its cells lie in memory.
//
// Each row is dealt out into `period` lines, by x mod period, so that the cells of one colour are
// consecutive and a colour's pass uses every byte that it fetches. Zeros surround the grid, so a
// stencil needs no test at the edges.
#pragma once

#include <cstddef>

#include "core/common/portable.h"

#if defined(__CUDA_ARCH__)
#define SPT_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define SPT_UNROLL
#else
#define SPT_UNROLL _Pragma("GCC unroll 16")
#endif

namespace spt::fill {

/// The calls that make up a step: one for each line, and each place along it.
struct Extent {
  int lines = 0;
  int length = 0;
};

/// Every vector's size is a multiple of this.
inline constexpr int kVectorLine = 1024;

struct Offset {
  int x;
  int y;
};

/// The matrices are symmetric, so a cell stores only its couplings to itself and to later cells,
/// each in a plane of its own. This is the neighbour that a plane couples to.
SPT_PORTABLE constexpr Offset offset_of(int plane) {
  constexpr Offset kOffsets[] = {{0, 0},  {1, 0}, {2, 0},  {-1, 1}, {0, 1}, {1, 1}, {0, 2},
                                 {-2, 1}, {2, 1}, {-2, 2}, {-1, 2}, {1, 2}, {2, 2}};
  return kOffsets[plane];
}

/// The finest level's 13 points, in five colours: (x + 2y) mod 5.
struct Diamond {
  static constexpr int kPlanes = 7;
  static constexpr int kPeriod = 5;
  static constexpr int kColours = 5;
  static constexpr int kRowStep = 1;  ///< Between the rows that have a colour.
  SPT_PORTABLE static int first_row(int /*colour*/) { return 0; }
  SPT_PORTABLE static int phase(int colour, int y) { return (colour + 3 * (y % 5)) % 5; }
};

/// The coarser levels' 25 points, in nine colours: x mod 3 and y mod 3.
struct Square {
  static constexpr int kPlanes = 13;
  static constexpr int kPeriod = 3;
  static constexpr int kColours = 9;
  static constexpr int kRowStep = 3;
  SPT_PORTABLE static int first_row(int colour) { return colour / 3; }
  SPT_PORTABLE static int phase(int colour, int /*y*/) { return colour % 3; }
};

/// The diagonal of a cell that is no unknown. Its couplings and its right-hand side are zero, so it
/// stays at zero without a branch.
inline constexpr double kInert = -1;

template <typename Shape>
struct Level {
  static constexpr int kMarginRows = 3;  ///< The reach of a restriction beyond the last row.
  static constexpr int kAlignment = 4;

  int width = 0;
  int height = 0;
  int length = 0;            ///< Of a line. Cells from `width` on are inert.
  std::ptrdiff_t pitch = 0;  ///< From one line to the next.
  std::ptrdiff_t size = 0;   ///< Of a vector.
  double* planes = nullptr;

  static Level of_size(int columns, int rows) {
    const int line = divide_up(columns, Shape::kPeriod);
    const std::ptrdiff_t step = round_up(line + 1, kAlignment);
    const std::ptrdiff_t used = (rows + 2 * kMarginRows) * step * Shape::kPeriod + kAlignment;
    return {columns, rows, line, step, round_up<std::ptrdiff_t>(used, kVectorLine), nullptr};
  }

  /// From one plane or vector to the next. The gap keeps them out of each other's cache sets.
  SPT_PORTABLE std::ptrdiff_t stride() const { return size + 80; }

  /// Of the first cell of a line. `phase` may be up to a period out of range.
  SPT_PORTABLE std::ptrdiff_t line_start(int phase, int y) const {
    const int carry = int{phase >= Shape::kPeriod} - int{phase < 0};
    const std::ptrdiff_t row = y + kMarginRows;
    return ((row - carry) * Shape::kPeriod + phase) * pitch + carry + kAlignment;
  }

  /// `x` may be up to a period below zero.
  SPT_PORTABLE std::ptrdiff_t index(int x, int y) const {
    const auto shifted = static_cast<unsigned>(x + Shape::kPeriod);
    const std::ptrdiff_t row = y + kMarginRows;
    return (row * Shape::kPeriod + shifted % Shape::kPeriod) * pitch + shifted / Shape::kPeriod +
           (kAlignment - 1);
  }

  /// A row of the matrix, without its diagonal, times `vector`.
  SPT_PORTABLE double neighbour_sum(const double* vector, int phase, int y, int place) const {
    const std::ptrdiff_t own = line_start(phase, y) + place;
    double sum = 0;
    SPT_UNROLL
    for (int plane = 1; plane < Shape::kPlanes; ++plane) {
      const Offset offset = offset_of(plane);
      const std::ptrdiff_t later = line_start(phase + offset.x, y + offset.y) + place;
      const std::ptrdiff_t earlier = line_start(phase - offset.x, y - offset.y) + place;
      const double* couplings = planes + plane * stride();
      sum += couplings[own] * vector[later] + couplings[earlier] * vector[earlier];
    }
    return sum;
  }

  Extent by_lines() const { return {height * Shape::kPeriod, length}; }
  Extent by_rows() const { return {height, length * Shape::kPeriod}; }
};

}  // namespace spt::fill
