// Canonical correlation analysis of two sets of variables, x and y, from their moments.
#pragma once

#include <cstdint>
#include <vector>

#include "core/change/moments.h"

namespace spt::change {

/// Keeps `count` rows and `count` columns of the correlations between x and y, drawn without
/// replacement with probabilities proportional to their squared norms. The columns span a subspace
/// of x and the rows one of y. The analysis is exact within those, so it never overstates.
struct Sampling {
  std::size_t count = 0;  ///< 0 for the exact analysis.
  std::uint64_t seed = 0;
};

struct Canonical {
  std::vector<double> means;         ///< Of x, and then of y.
  std::vector<double> correlations;  ///< Descending, from 1 to 0.
  /// A row for each correlation, whose product with the centred variables has variance 1. That of x
  /// has a positive sum of correlations with the variables of x, and that of y correlates
  /// positively with it.
  std::vector<double> x_vectors;
  std::vector<double> y_vectors;
  /// Constants, and variables that the others explain to within 1e-11 of their variance, do not
  /// count.
  std::size_t x_rank = 0;
  std::size_t y_rank = 0;

  std::size_t rank() const { return correlations.size(); }
};

/// x is the first `x_count` variables. The moments must be finite, with a positive weight.
Canonical solve_cca(const Moments& moments, std::size_t x_count, const Sampling& sampling = {});

}  // namespace spt::change
