// A rectangle of cells to be solved together.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/fill/runs.h"
#include "core/fill/samples.h"
#include "core/fill/setup_steps.h"

namespace spt::fill {

inline constexpr double kUnknown = kInfinity;
/// A cell that takes no part. The surface has a free edge there.
inline constexpr double kAbsent = kNaN;

/// So that every count of lines fits an int.
inline constexpr int kLongestSide = 1 << 28;

struct Problem {
  int width = 0;
  int height = 0;
  double tension = 1;  ///< From kLeastTension to 1.
  /// The width of a cell over its height, for each row and for one more above and below.
  std::span<const double> aspects;
  /// Row by row: a known value, kUnknown or kAbsent. It may be null.
  const double* cells = nullptr;
  /// Those that have a weight reach only unknown cells.
  const Samples* samples = nullptr;
  /// Of the known cells or the samples. Not empty.
  Range values;
  const Samples* ties = nullptr;  ///< More samples.
  std::span<const Run> absent{};  ///< Without `cells`, all others are unknown.
};

inline double median_of(std::span<const double> values) {
  std::vector<double> copy(values.begin(), values.end());
  const auto middle = copy.begin() + std::ssize(copy) / 2;
  std::nth_element(copy.begin(), middle, copy.end());
  return *middle;
}

inline Scale scale_of(const Range& values) {
  const double radius = values.max / 2 - values.min / 2;
  return radius > 0 ? Scale{values.centre(), radius} : Scale{values.min, 1};
}

}  // namespace spt::fill
