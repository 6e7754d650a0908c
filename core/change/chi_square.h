// The upper tail of the chi-square distribution, with the same bits on every device.
#pragma once

#include "core/change/coefficients.h"
#include "core/project/scalar.h"

namespace spt::change {

inline constexpr int kMostDegrees = 1024;

/// Sets each of `tails` to the probability that a chi-square variable with up to kMostDegrees
/// exceeds that of `values`. It is within 1e-12 of its size, or 0 if it is below 1e-60. The loops
/// run across the values, so that a compiler can make vector code of them.
///
/// With h half the value, the tail is the sum of exp(-h) h^a / a! over a = degrees / 2 - 1, - 2 and
/// so on while a >= 0, plus erfc(sqrt h) if the degrees are odd (Abramowitz and Stegun, 26.4.4 and
/// 26.4.5).
template <int kCount>
SPT_PORTABLE void chi_square_tails(int degrees, const double* values, double* tails) {
  namespace math = project::scalar;
  constexpr double kTwoOverRootPi = 1.1283791670955126;
  const double limit = lesser(200 + 1.5 * degrees, 1390.0);
  double half[kCount];
  double root[kCount];  // Of exp(-h). Applied twice, it keeps every term in range.
  double term[kCount];
  double sum[kCount];
  for (int i = 0; i < kCount; ++i) half[i] = values[i] < 2 * limit ? 0.5 * values[i] : limit;
  for (int i = 0; i < kCount; ++i) {
    root[i] = term[i] = math::exponential(-0.5 * half[i]);
    sum[i] = 0;
  }
  if (degrees % 2 == 1) {
    for (int i = 0; i < kCount; ++i) {
      const double t = math::square_root(half[i]);
      const double inverse = 1 / (t + 4);
      const double u = (t - 4) * inverse;
      double scaled_erfc = 0;
#ifndef __CUDACC__
#pragma GCC unroll 32
#endif
      for (const double coefficient : SPT_TABLE(kScaledErfc))
        scaled_erfc = math::mul_add(scaled_erfc, u, coefficient);
      sum[i] = term[i] * scaled_erfc * inverse;
      term[i] *= t * kTwoOverRootPi;
    }
  }
  for (int twice_a = degrees % 2; twice_a < degrees; twice_a += 2) {
    const double inverse = 2.0 / (twice_a + 2);
    for (int i = 0; i < kCount; ++i) {
      sum[i] += term[i];
      term[i] *= half[i] * inverse;
    }
  }
  for (int i = 0; i < kCount; ++i) {
    const double tail = half[i] < limit ? lesser(sum[i] * root[i], 1.0) : 0;
    tails[i] = half[i] > 0 ? tail : 1;
  }
}

}  // namespace spt::change
