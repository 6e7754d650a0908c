// Runs the fill's solvers without GDAL, and prints JSON.
//
//   spt_bench_fill cpu|gpu conduction DIMENSIONS NODES
//   spt_bench_fill cpu|gpu smoother SIDE
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "bench/fill/conduction.h"
#include "core/common/error.h"
#include "core/common/json.h"
#include "core/common/parallel.h"
#include "core/common/stopwatch.h"
#include "core/fill/multigrid.h"
#include "cuda/fill/gpu_machine.h"

namespace spt::fill {
namespace {

Temperatures conduct([[maybe_unused]] bool on_gpu, const Conduction& problem) {
#ifdef SPT_HAVE_CUDA
  if (on_gpu) return solve_conduction_on_gpu(problem);
#endif
  return solve_conduction_on_cpu(problem, available_cores());
}

void time_conduction(bool on_gpu, int dimensions, int nodes) {
  for (const Discretisation scheme : {Discretisation::differences, Discretisation::elements}) {
    for (const Iteration iteration : {Iteration::jacobi, Iteration::coloured_gauss_seidel}) {
      const Stopwatch watch;
      const Temperatures result = conduct(on_gpu, {dimensions, nodes, scheme, iteration});
      const double seconds = watch.seconds();
      const std::string_view bytes(reinterpret_cast<const char*>(result.nodes.data()),
                                   result.nodes.size() * sizeof(double));
      JsonObject json;
      json.add("solver", cat(scheme == Discretisation::elements ? "FEM " : "FDM ",
                             iteration == Iteration::jacobi ? "Jacobi" : "CGS"));
      json.add("iterations", result.iterations).add("seconds", seconds);
      std::puts(json.add("hash", cat(std::hash<std::string_view>()(bytes))).line().c_str());
    }
  }
}

// Gigabytes a second, in the median of several batches.
template <typename Work>
double rate_of(Machine& machine, const double* anywhere, double bytes, Work work) {
  constexpr int kRepeats = 10;
  std::array<double, 5> rates{};
  for (double& rate : rates) {
    double waited_for = 0;
    machine.download(&waited_for, anywhere, sizeof waited_for);
    const Stopwatch watch;
    for (int i = 0; i < kRepeats; ++i) work();
    machine.download(&waited_for, anywhere, sizeof waited_for);
    rate = bytes * kRepeats / watch.seconds() / 1e9;
  }
  std::ranges::sort(rates);
  return rates[rates.size() / 2];
}

// The bytes are those that each colour's pass has to move, counting every address once: for each of
// its cells 13 coefficients, the right-hand side, the result, and the four cells of other colours.
void time_smoother(Machine& machine, int side) {
  constexpr double kBytesPerCell = (13 + 1 + 1 + 4) * sizeof(double);
  SampleCollector collector(side, side);
  collector.add_segment({0, 0, 0}, {1.0 * side, 0.7 * side, 100});
  const Samples samples = SampleCollector::sorted({&collector, 1}, 1);
  const std::vector<double> aspects(static_cast<std::size_t>(side) + 2, 1);
  Multigrid multigrid(machine, {side, side, 0.03, aspects, nullptr, &samples, samples.values});
  const Level<Diamond>& level = multigrid.finest();
  const Multigrid::Vectors& v = multigrid.vectors();
  multigrid.cycle(v.right_side, v.solution);

  const double sweep_bytes = kBytesPerCell * side * side;
  const double smoother = rate_of(machine, v.solution, sweep_bytes, [&] {
    for (int colour = 0; colour < Diamond::kColours; ++colour)
      machine.run(Smooth<Diamond>{level, v.right_side, v.solution, colour});
  });
  const double vector_bytes = static_cast<double>(level.size) * sizeof(double);
  const double triad = rate_of(machine, v.solution, 3 * vector_bytes, [&] {
    machine.run(Combine{level.size, 0.5, v.direction, 0.5, v.solution});
  });
  const double reading = rate_of(machine, v.solution, (2 + 1.0 / 16) * vector_bytes, [&] {
    machine.run(Compare{level.size, Comparison::product, v.direction, v.solution,
                        reinterpret_cast<Totals*>(v.comparison_space)});
  });
  JsonObject json;
  json.add("sweep_ms", sweep_bytes / smoother / 1e6).add("smoother_gb_s", smoother);
  std::puts(json.add("triad_gb_s", triad).add("dot_product_gb_s", reading).line().c_str());
}

void run_benchmark(const std::vector<std::string>& words) {
  const bool conducts = words.size() == 4 && words[1] == "conduction";
  if (!conducts && !(words.size() == 3 && words[1] == "smoother"))
    throw UsageError("Usage: spt_bench_fill cpu|gpu conduction DIMENSIONS NODES | smoother SIDE");
  const auto machine =
      words[0] == "gpu" ? cuda::make_fill_machine() : make_cpu_machine(available_cores());
  if (conducts) return time_conduction(words[0] == "gpu", std::stoi(words[2]), std::stoi(words[3]));
  time_smoother(*machine, std::stoi(words[2]));
}

}  // namespace
}  // namespace spt::fill

int main(int argc, char** argv) {
  try {
    spt::fill::run_benchmark({argv + 1, argv + argc});
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
  }
}
