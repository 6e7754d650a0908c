// The formulas for many points at a time. Highway compiles this file once for each instruction set.
#include <algorithm>

#include "core/common/highway.h"
#include "core/project/chart.h"
#include "core/project/scalar.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/project/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spt::project::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

// Highway's portable targets round a multiply-add twice.
template <typename Way>
void transform_all(const Way& way, double* x, double* y, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) scalar::transform(way, x[i], y[i]);
}

#else

namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<double> kReals;
constexpr hn::ScalableTag<std::int64_t> kIntegers;
using Vector = hn::Vec<decltype(kReals)>;
using Bits = hn::Vec<decltype(kIntegers)>;
constexpr std::size_t kLanes = sizeof(Vector) / sizeof(double);

// A formula is one long chain of dependent operations. Two vectors side by side keep the
// processor's pipelines full.
struct Real {
  HWY_INLINE Real(Vector first, Vector second) : a(first), b(second) {}
  // NOLINTNEXTLINE(google-explicit-constructor): formulas mix constants and vectors freely.
  HWY_INLINE Real(double value) : a(hn::Set(kReals, value)), b(a) {}
  Vector a;
  Vector b;
};

struct Mask {
  hn::Mask<decltype(kReals)> a;
  hn::Mask<decltype(kReals)> b;
};

// The operations are those of scalar.h, which says what they do.
// clang-format off
HWY_INLINE Real operator-(Real x) { return {hn::Neg(x.a), hn::Neg(x.b)}; }
HWY_INLINE Real operator+(Real x, Real y) { return {x.a + y.a, x.b + y.b}; }
HWY_INLINE Real operator-(Real x, Real y) { return {x.a - y.a, x.b - y.b}; }
HWY_INLINE Real operator*(Real x, Real y) { return {x.a * y.a, x.b * y.b}; }
HWY_INLINE Real operator/(Real x, Real y) { return {x.a / y.a, x.b / y.b}; }
HWY_INLINE Mask operator<(Real x, Real y) { return {x.a < y.a, x.b < y.b}; }
HWY_INLINE Mask operator<=(Real x, Real y) { return {x.a <= y.a, x.b <= y.b}; }
HWY_INLINE Mask operator>(Real x, Real y) { return y < x; }
HWY_INLINE Mask operator>=(Real x, Real y) { return y <= x; }
HWY_INLINE Mask always() { return Real(0.0) <= Real(0.0); }
HWY_INLINE Mask both(Mask x, Mask y) { return {hn::And(x.a, y.a), hn::And(x.b, y.b)}; }
HWY_INLINE Mask either(Mask x, Mask y) { return {hn::Or(x.a, y.a), hn::Or(x.b, y.b)}; }
HWY_INLINE Real square_root(Real x) { return {hn::Sqrt(x.a), hn::Sqrt(x.b)}; }
HWY_INLINE Real absolute(Real x) { return {hn::Abs(x.a), hn::Abs(x.b)}; }
HWY_INLINE Bits bits_of(Vector x) { return hn::BitCast(kIntegers, x); }
HWY_INLINE Vector from_bits(Bits x) { return hn::BitCast(kReals, x); }
HWY_INLINE Bits integer(std::int64_t value) { return hn::Set(kIntegers, value); }
// clang-format on

HWY_INLINE Real select(Mask mask, Real x, Real y) {
  return {hn::IfThenElse(mask.a, x.a, y.a), hn::IfThenElse(mask.b, x.b, y.b)};
}
HWY_INLINE Real mul_add(Real x, Real y, Real z) {
  return {hn::MulAdd(x.a, y.a, z.a), hn::MulAdd(x.b, y.b, z.b)};
}
HWY_INLINE Real with_sign_of(Real x, Real sign) {
  return {hn::CopySign(x.a, sign.a), hn::CopySign(x.b, sign.b)};
}
HWY_INLINE Mask is_odd(Real shifted) {
  return {hn::RebindMask(kReals, hn::TestBit(bits_of(shifted.a), integer(1))),
          hn::RebindMask(kReals, hn::TestBit(bits_of(shifted.b), integer(1)))};
}
HWY_INLINE Vector negate_by_quadrant(Vector x, Vector shifted, int offset) {
  return from_bits(bits_of(x) ^
                   hn::ShiftLeft<62>((bits_of(shifted) + integer(offset)) & integer(2)));
}
HWY_INLINE Real negate_by_quadrant(Real x, Real shifted, int offset) {
  return {negate_by_quadrant(x.a, shifted.a, offset), negate_by_quadrant(x.b, shifted.b, offset)};
}
HWY_INLINE Real power_of_two(Real shifted) {
  return {from_bits(hn::ShiftLeft<52>(bits_of(shifted.a) + integer(1023))),
          from_bits(hn::ShiftLeft<52>(bits_of(shifted.b) + integer(1023)))};
}
HWY_INLINE Vector align_exponent(Vector& x, Vector target) {
  const Vector shift = hn::Set(kReals, kRoundingShift);
  const Bits k = hn::ShiftRight<52>(bits_of(target) - bits_of(x) + integer(std::int64_t{1} << 51));
  x = from_bits(bits_of(x) + hn::ShiftLeft<52>(k));
  return from_bits(bits_of(shift) + k) - shift;
}
HWY_INLINE Real align_exponent(Real& x, Real target) {
  return {align_exponent(x.a, target.a), align_exponent(x.b, target.b)};
}

#define SPT_FORMULA HWY_INLINE
#include "core/project/formulas-inl.h"
#undef SPT_FORMULA

template <typename Way>
HWY_NOINLINE void transform_steps(const Way& way, double* HWY_RESTRICT xs, double* HWY_RESTRICT ys,
                                  std::size_t count) {
  for (std::size_t i = 0; i < count; i += 2 * kLanes) {
    Real x = {hn::LoadU(kReals, xs + i), hn::LoadU(kReals, xs + i + kLanes)};
    Real y = {hn::LoadU(kReals, ys + i), hn::LoadU(kReals, ys + i + kLanes)};
    transform(way, x, y);
    hn::StoreU(x.a, kReals, xs + i);
    hn::StoreU(x.b, kReals, xs + i + kLanes);
    hn::StoreU(y.a, kReals, ys + i);
    hn::StoreU(y.b, kReals, ys + i + kLanes);
  }
}

}  // namespace

template <typename Way>
void transform_all(const Way& way, double* x, double* y, std::size_t count) {
  constexpr std::size_t kStep = 2 * kLanes;
  const std::size_t rest = count % kStep;
  const std::size_t whole = count - rest;
  transform_steps(way, x, y, whole);
  if (rest == 0) return;
  double last_x[kStep] = {};
  double last_y[kStep] = {};
  std::copy_n(x + whole, rest, last_x);
  std::copy_n(y + whole, rest, last_y);
  transform_steps(way, last_x, last_y, kStep);
  std::copy_n(last_x, rest, x + whole);
  std::copy_n(last_y, rest, y + whole);
}

#endif

void by_pipeline(const Pipeline& pipeline, double* x, double* y, std::size_t count) {
  transform_all(pipeline, x, y, count);
}

void by_chart(const Chart& chart, double* x, double* y, std::size_t count) {
  transform_all(chart, x, y, count);
}

}  // namespace spt::project::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spt::project {

HWY_EXPORT(by_pipeline);
HWY_EXPORT(by_chart);

void transform_points(const Pipeline& pipeline, double* x, double* y, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(by_pipeline)(pipeline, x, y, count);
}

void transform_points(const Chart& chart, double* x, double* y, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(by_chart)(chart, x, y, count);
}

}  // namespace spt::project
#endif
