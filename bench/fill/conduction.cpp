#include "bench/fill/conduction.h"

#include <algorithm>

#include "core/common/error.h"
#include "core/fill/cpu_machine.h"

namespace spt::fill {
namespace {

constexpr double kTopTemperature = 100;

// Measuring a change costs more than an iteration, and makes the host wait for the GPU. Changes
// only shrink, so it is measured once in this many, and the last batch is done again one by one.
constexpr int kBatch = 128;

template <int Dimensions, bool Elements>
void iterate(ConductionMachine& machine, const Conduction& problem, double*& field,
             double*& spare) {
  using Pass = Conduct<Dimensions, Elements>;
  if (problem.iteration == Iteration::jacobi) {
    machine.run(Pass{problem.nodes, kAllColours, field, spare});
    std::swap(field, spare);
    return;
  }
  for (int colour = 0; colour < Pass::kColours; ++colour)
    machine.run(Pass{problem.nodes, colour, field, field});
}

auto* iteration_of(const Conduction& problem) {
  const bool elements = problem.discretisation == Discretisation::elements;
  if (problem.dimensions == 2) return elements ? iterate<2, true> : iterate<2, false>;
  return elements ? iterate<3, true> : iterate<3, false>;
}

}  // namespace

Temperatures solve_conduction(ConductionMachine& machine, const Conduction& problem) {
  if (problem.dimensions < 2 || problem.dimensions > 3 || problem.nodes < 3 ||
      !(problem.threshold > 0))
    throw UsageError("Conduction needs 2 or 3 dimensions, 3 nodes a side and a threshold above 0");
  const std::ptrdiff_t side = problem.nodes;
  const std::ptrdiff_t top = problem.dimensions == 2 ? side : side * side;
  const std::ptrdiff_t size = round_up<std::ptrdiff_t>(top * side, kVectorLine);
  Temperatures result;
  result.nodes.resize(static_cast<std::size_t>(top * side));
  std::fill(result.nodes.end() - top, result.nodes.end(), kTopTemperature);
  const std::size_t bytes = result.nodes.size() * sizeof(double);

  const auto memory = machine.allocate(static_cast<std::size_t>(4 * size + comparison_space(size)) *
                                       sizeof(double));
  auto* field = static_cast<double*>(memory.get());
  double* spare = field + size;
  double* const previous = spare + size;
  double* const checkpoint = previous + size;
  machine.upload(field, result.nodes.data(), bytes);
  machine.upload(spare, result.nodes.data(), bytes);

  const auto copy = [&](double* to, const double* from) {
    machine.run(Combine{size, 0, to, 1, from});
  };
  const auto settles_in = [&](int iterations) {
    for (int left = iterations; left > 0; --left) {
      if (left == 1) copy(previous, field);
      iteration_of(problem)(machine, problem, field, spare);
    }
    result.iterations += iterations;
    const Totals change =
        compare(machine, Comparison::distance, size, field, previous, checkpoint + size);
    return change.sum / static_cast<double>(top * side) < problem.threshold;
  };
  do {
    copy(checkpoint, field);
  } while (!settles_in(kBatch));
  copy(field, checkpoint);
  result.iterations -= kBatch;
  while (!settles_in(1)) continue;
  machine.download(result.nodes.data(), field, bytes);
  return result;
}

Temperatures solve_conduction_on_cpu(const Conduction& problem, unsigned threads) {
  CpuMachine<ConductionStep> machine(threads);
  return solve_conduction(machine, problem);
}

}  // namespace spt::fill
