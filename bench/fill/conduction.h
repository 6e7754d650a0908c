// The solvers of Yoon, Jeon and Choi, "An Investigation of the Performance of the Colored
// Gauss-Seidel Solver on CPU and GPU" (2017), on their problem: a square or a cube whose top is at
// 100 and whose other sides are at 0.
#pragma once

#include <vector>

#include "bench/fill/conduction_step.h"
#include "core/fill/machine.h"

namespace spt::fill {

enum class Discretisation { differences, elements };
enum class Iteration { jacobi, coloured_gauss_seidel };

struct Conduction {
  int dimensions = 2;  ///< 2 or 3.
  int nodes = 100;     ///< Along each side, with the boundary. At least 3.
  Discretisation discretisation = Discretisation::differences;
  Iteration iteration = Iteration::coloured_gauss_seidel;
  /// The iteration starts from 0, and stops when the mean absolute change of a node is below this.
  double threshold = 1e-8;
};

struct Temperatures {
  std::vector<double> nodes;  ///< x runs fastest, and the top is at the end of the last axis.
  std::int64_t iterations = 0;
};

using ConductionStep = std::variant<Combine, Compare, Fold, Conduct<2, false>, Conduct<2, true>,
                                    Conduct<3, false>, Conduct<3, true>>;
using ConductionMachine = MachineFor<ConductionStep>;

Temperatures solve_conduction(ConductionMachine& machine, const Conduction& problem);
Temperatures solve_conduction_on_cpu(const Conduction& problem, unsigned threads);
/// Exists only in a build with CUDA.
Temperatures solve_conduction_on_gpu(const Conduction& problem);

}  // namespace spt::fill
