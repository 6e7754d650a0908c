// A problem's equations on a machine, as conjugate gradients see them.
#pragma once

#include <algorithm>
#include <numbers>

#include "core/fill/machine.h"

namespace spt::fill {

class System {
 public:
  /// For the caller's iteration. All but the right side start at zero.
  struct Vectors {
    std::ptrdiff_t size;
    double* right_side;
    double* solution;
    double* residual;
    double* direction;
    double* product;
    double* comparison_space;
  };

  virtual ~System() = default;

  const Vectors& vectors() const { return vectors_; }

  /// Sets the residual from the solution.
  virtual void find_residual() = 0;
  virtual void multiply(const double* vector, double* out) = 0;
  /// Sets `out` to an approximate solution for `right_side`, by a symmetric multigrid V-cycle.
  virtual void cycle(const double* right_side, double* out) = 0;

 protected:
  Vectors vectors_{};
};

// What both kinds of multigrid share.

inline constexpr std::ptrdiff_t kMostCoarsestCells = 600;

/// Coarse cells that share their only unknowns make a singular matrix. This share of the diagonal
/// is added to the coarsest one.
inline constexpr double kCoarsestShift = 1e-9;

/// Samples weigh more, against smoothness, on each coarser level, and slow Gauss-Seidel down. More
/// sweeps there are cheap, and keep the iterations from growing with the number of levels.
inline int sweeps_at(std::size_t depth) {
  return static_cast<int>(std::min<std::size_t>(depth + 1, 6));
}

struct LevelShape {
  int width;
  int height;
  double aspect;  ///< The width of a cell over its height.

  /// Becomes the next coarser level's. Gauss-Seidel smooths only along the shorter side of a long
  /// cell, so only that axis is halved until the cells are nearly square.
  Axes coarsen() {
    constexpr int kShortestHalved = 4;
    const bool is_narrow = width < kShortestHalved;
    const bool is_low = height < kShortestHalved;
    const Axis across = {!is_narrow && (is_low || aspect <= std::numbers::sqrt2) ? 2 : 1};
    const Axis down = {!is_low && (is_narrow || aspect >= 1 / std::numbers::sqrt2) ? 2 : 1};
    *this = {across.coarse_cells(width), down.coarse_cells(height),
             aspect * across.ratio / down.ratio};
    return {across, down};
  }
};

}  // namespace spt::fill
