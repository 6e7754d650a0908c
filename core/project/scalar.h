// The formulas for one point at a time, on the host or on a GPU.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/common/portable.h"
#include "core/project/chart.h"
#include "core/project/constants.h"
#include "core/project/pipeline.h"

namespace spt::project::scalar {

using Real = double;
using Mask = bool;

SPT_PORTABLE Mask always() {
  return true;
}
SPT_PORTABLE Mask both(Mask a, Mask b) {
  return a && b;
}
SPT_PORTABLE Mask either(Mask a, Mask b) {
  return a || b;
}
SPT_PORTABLE Real select(Mask mask, Real if_set, Real otherwise) {
  return mask ? if_set : otherwise;
}
/// Rounded once. On a processor without the instruction, the C library does it in software.
SPT_PORTABLE Real mul_add(Real a, Real b, Real c) {
  return fma(a, b, c);
}
SPT_PORTABLE Real square_root(Real x) {
  return sqrt(x);
}
SPT_PORTABLE Real absolute(Real x) {
  return fabs(x);
}
SPT_PORTABLE Real with_sign_of(Real magnitude, Real sign) {
  return copysign(magnitude, sign);
}

// In the next three, `shifted` is an integer k plus kRoundingShift.

SPT_PORTABLE Mask is_odd(Real shifted) {
  return (bits_as<std::uint64_t>(shifted) & 1) != 0;
}
/// Negates x if (k + offset) mod 4 is 2 or 3.
SPT_PORTABLE Real negate_by_quadrant(Real x, Real shifted, std::uint32_t offset) {
  const std::uint32_t quadrant =
      static_cast<std::uint32_t>(bits_as<std::uint64_t>(shifted)) + offset;
  return bits_as<Real>(bits_as<std::uint64_t>(x) ^ std::uint64_t{quadrant & 2} << 62);
}
SPT_PORTABLE Real power_of_two(Real shifted) {
  return bits_as<Real>((bits_as<std::uint64_t>(shifted) + 1023) << 52);
}

/// Multiplies `x` by the 2^k that brings it within a factor of 1.5 of `target`, and returns k.
/// A double's bits, read as an integer, are its logarithm to within 0.09.
SPT_PORTABLE Real align_exponent(Real& x, Real target) {
  const std::uint64_t difference = bits_as<std::uint64_t>(target) - bits_as<std::uint64_t>(x);
  const auto k = static_cast<std::uint64_t>(
      static_cast<std::int64_t>(difference + (std::uint64_t{1} << 51)) >> 52);
  x = bits_as<Real>(bits_as<std::uint64_t>(x) + (k << 52));
  return bits_as<Real>(bits_as<std::uint64_t>(kRoundingShift) + k) - kRoundingShift;
}

#define SPT_FORMULA SPT_PORTABLE
#include "core/project/formulas-inl.h"
#undef SPT_FORMULA

}  // namespace spt::project::scalar
