// The paper's solvers, against its table and against the analytic solution.
#include "bench/fill/conduction.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

namespace spt::fill {
namespace {

using enum Discretisation;
using enum Iteration;

Temperatures solved(const Conduction& problem) {
  return solve_conduction_on_cpu(problem, 1);
}

TEST(Conduction, TakesTheIterationsOfTable1) {
  const auto ratio = [](Discretisation scheme, Iteration iteration, double in_paper) {
    return static_cast<double>(solved({2, 100, scheme, iteration}).iterations) / in_paper;
  };
  EXPECT_NEAR(ratio(differences, jacobi, 26997), 1, 0.002);
  EXPECT_NEAR(ratio(differences, coloured_gauss_seidel, 14187), 1, 0.002);
  EXPECT_NEAR(ratio(elements, jacobi, 18536), 1, 0.002);
  EXPECT_NEAR(ratio(elements, coloured_gauss_seidel, 9727), 1, 0.002);
}

// By separation of variables, in the unit cube.
double in_cube(double x, double y, double z) {
  constexpr double kPi = std::numbers::pi;
  double sum = 0;
  for (int m = 1; m < 60; m += 2) {
    for (int n = 1; n < 60; n += 2) {
      const double decay = kPi * std::hypot(m, n);
      sum += std::sin(m * kPi * x) * std::sin(n * kPi * y) / (m * n) * std::sinh(decay * z) /
             std::sinh(decay);
    }
  }
  return 1600 / (kPi * kPi) * sum;
}

// The root of the summed squares, over the 27 nodes at the quarters.
double cube_error(int intervals, Discretisation scheme) {
  const int nodes = intervals + 1;
  const Temperatures result = solved({3, nodes, scheme, coloured_gauss_seidel, 1e-7});
  double squares = 0;
  for (int i = 0; i < 27; ++i) {
    const int x = 1 + i % 3;
    const int y = 1 + i / 3 % 3;
    const int z = 1 + i / 9;
    const auto node = static_cast<std::size_t>(((z * nodes + y) * nodes + x) * intervals / 4);
    squares += std::pow(result.nodes[node] - in_cube(x / 4.0, y / 4.0, z / 4.0), 2);
  }
  return std::sqrt(squares);
}

TEST(Conduction, TheCubeConvergesAtSecondOrder) {
  for (const Discretisation scheme : {differences, elements})
    EXPECT_NEAR(std::log2(cube_error(16, scheme) / cube_error(32, scheme)), 2, 0.1);
}

TEST(Conduction, BothIterationsReachOneSolution) {
  for (const int dimensions : {2, 3}) {
    for (const Discretisation scheme : {differences, elements}) {
      for (const int nodes : {3, 8, 9}) {
        const Temperatures slow = solved({dimensions, nodes, scheme, jacobi, 1e-12});
        const Temperatures fast = solved({dimensions, nodes, scheme, coloured_gauss_seidel, 1e-12});
        for (std::size_t i = 0; i < slow.nodes.size(); ++i)
          ASSERT_NEAR(slow.nodes[i], fast.nodes[i], 1e-9);
      }
    }
  }
}

}  // namespace
}  // namespace spt::fill
