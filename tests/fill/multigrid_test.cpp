// What conjugate gradients and the GPU rely on.
#include "core/fill/multigrid.h"
#include "core/fill/cpu_machine.h"

#include <gtest/gtest.h>

#include <random>

#include "bench/fill/conduction.h"
#include "core/fill/solver.h"

namespace spt::fill {
namespace {

// Runs each step's places from last to first. A step in which one depends on another, as in a wrong
// colouring, then gives other bits.
template <typename Steps>
class BackwardMachine final : public CpuMachine<Steps> {
 public:
  BackwardMachine() : CpuMachine<Steps>(1) {}

  void run(const Steps& step) override {
    std::visit(
        [](const auto& kind) {
          const Extent extent = kind.extent();
          for (int i = extent.lines * extent.length - 1; i >= 0; --i)
            kind(i / extent.length, i % extent.length);
        },
        step);
  }
};

// Level rings around the middle, the same at every size.
struct Rings {
  Rings(int width, int height, double aspect = 1)
      : aspects(static_cast<std::size_t>(height) + 2, aspect) {
    SampleCollector collector(width, height);
    for (int ring = 1; ring <= 4; ++ring) {
      const auto vertex = [&](int i) {
        return Vertex{width * (0.5 + ring * std::cos(i * 0.1) / 8),
                      height * (0.5 + ring * std::sin(i * 0.1) / 9), 10.0 * ring * ring};
      };
      for (int i = 0; i < 63; ++i) collector.add_segment(vertex(i), vertex(i + 1));
    }
    samples = SampleCollector::sorted({&collector, 1}, 1);
    problem = {width, height, 0.03, aspects, nullptr, &samples, samples.values};
  }

  std::vector<double> solved_on(Machine& machine, double tolerance = 1e-3) {
    std::vector<double> surface(static_cast<std::size_t>(problem.width) * problem.height);
    iterations = solve(machine, problem, tolerance, surface.data(), [](double) {}).iterations;
    return surface;
  }

  std::vector<double> aspects;
  Samples samples;
  Problem problem;
  int iterations = 0;
};

TEST(Multigrid, TheOrderWithinAStepChangesNoBit) {
  BackwardMachine<Step> backward;
  const auto forward = make_cpu_machine(1);
  for (const double aspect : {1.0, 0.2, 3.0}) {
    Rings rings(61, 58, aspect);
    EXPECT_EQ(rings.solved_on(backward), rings.solved_on(*forward));
  }
}

TEST(Conduction, TheOrderWithinAStepChangesNoBit) {
  BackwardMachine<ConductionStep> backward;
  const auto forward = std::make_unique<CpuMachine<ConductionStep>>(1);
  for (const int dimensions : {2, 3}) {
    for (const Discretisation scheme : {Discretisation::differences, Discretisation::elements}) {
      EXPECT_EQ(solve_conduction(backward, {dimensions, 9, scheme}).nodes,
                solve_conduction(*forward, {dimensions, 9, scheme}).nodes);
    }
  }
}

TEST(Multigrid, TheCycleIsSymmetric) {
  const Rings rings(70, 59);
  const auto machine = make_cpu_machine(2);
  Multigrid multigrid(*machine, rings.problem);
  const Level<Diamond>& level = multigrid.finest();
  const Multigrid::Vectors& v = multigrid.vectors();
  std::mt19937 random(1);
  for (int i = 0; i < level.width * level.height; ++i) {
    for (double* vector : {v.residual, v.direction})
      vector[level.index(i % level.width, i / level.width)] = static_cast<double>(random() % 99);
  }
  const auto form = [&](const double* left, const double* right) {
    multigrid.cycle(right, v.product);
    return compare(*machine, Comparison::product, level.size, left, v.product, v.comparison_space)
        .sum;
  };
  EXPECT_NEAR(form(v.residual, v.direction) / form(v.direction, v.residual), 1, 1e-12);
}

TEST(Multigrid, IterationsHardlyGrowWithTheSize) {
  Rings small(80, 80);
  Rings large(320, 320);
  small.solved_on(*make_cpu_machine(1));
  large.solved_on(*make_cpu_machine(2));
  EXPECT_LT(large.iterations, 1.5 * small.iterations);
}

}  // namespace
}  // namespace spt::fill
