// Conjugate gradients, preconditioned by multigrid, that stop on an estimate of the error.
#pragma once

#include "core/common/progress.h"
#include "core/fill/problem.h"
#include "core/fill/system.h"

namespace spt::fill {

struct Convergence {
  int iterations = 0;
  double error = 0;  ///< The estimate for the worst cell, in the data's units.

  void add(const Convergence& other) {
    iterations = std::max(iterations, other.iterations);
    error = std::max(error, other.error);
  }
};

/// A hundred-thousandth of the range.
inline double default_tolerance(const Range& values) {
  return 2e-5 * scale_of(values).radius;
}

/// Leaves the solution in the system's vector, on the scale of the problem's values. Throws an
/// Error with the residual if the tolerance is out of reach.
Convergence converge(Machine& machine, System& system, const Problem& problem, double tolerance,
                     const Progress& progress);

/// Writes the unknown cells, within `tolerance` of the exact solution, into `out` on the host. That
/// has room for all cells, row by row, and may be the problem's own. The others become undefined.
Convergence solve(Machine& machine, const Problem& problem, double tolerance, double* out,
                  const Progress& progress);

}  // namespace spt::fill
