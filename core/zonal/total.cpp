// Highway compiles this file once for each instruction set.
#include "core/zonal/total.h"

#include "core/common/highway.h"
#include "core/common/portable.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/zonal/total.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spt::zonal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<double, kBatchPadding> kReals;

// Adding and subtracting a large constant rounds every term to a multiple of one unit, and such
// multiples add up without error. What the terms lost is added in the same way, until nothing is
// left (Rump, Ogita and Oishi 2008). Returns false, having added nothing, if a term is too large.
bool add_by_slices(double* terms, std::size_t count, WideSum& sum) {
  constexpr int kHeadroomBits = 13;
  static_assert(kBatch <= 1 << (kHeadroomBits - 3));
  const std::size_t lanes = hn::Lanes(kReals);
  std::fill_n(terms + count, lanes, 0);
  auto largest = hn::Zero(kReals);
  auto is_small = hn::Eq(largest, largest);
  for (std::size_t i = 0; i < count; i += lanes) {
    const auto size = hn::Abs(hn::LoadU(kReals, terms + i));
    largest = hn::Max(largest, size);
    is_small = hn::And(is_small, hn::Lt(size, hn::Set(kReals, 0x1p1000)));
  }
  if (!hn::AllTrue(kReals, is_small)) return false;
  for (double top = 0; (top = hn::GetLane(hn::MaxOfLanes(kReals, largest))) > 0;) {
    const auto power = (bits_as<std::uint64_t>(top) >> 52) + kHeadroomBits;
    const auto shift = hn::Set(kReals, 1.5 * bits_as<double>(power << 52));
    auto slices = largest = hn::Zero(kReals);
    for (std::size_t i = 0; i < count; i += lanes) {
      const auto term = hn::LoadU(kReals, terms + i);
      const auto slice = (term + shift) - shift;
      slices = slices + slice;
      hn::StoreU(term - slice, kReals, terms + i);
      largest = hn::Max(largest, hn::Abs(term - slice));
    }
    sum.add(hn::GetLane(hn::SumOfLanes(kReals, slices)));
  }
  return true;
}

// The compiler makes vectors of these, where the instruction set has a fused multiply-add.
void multiply_all(const double* a, const double* b, std::size_t count, double* high, double* low) {
  for (std::size_t i = 0; i < count; ++i) {
    const double product = a[i] * b[i];
    const double lack = __builtin_fma(a[i], b[i], -product);
    low[i] = product * 0 == 0 ? lack : 0;
    high[i] = product;
  }
}

Range find_range(const double* values, std::size_t count) {
  const std::size_t lanes = hn::Lanes(kReals);
  auto least = hn::Set(kReals, kInfinity);
  auto greatest = hn::Neg(least);
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    least = hn::Min(least, hn::LoadU(kReals, values + i));
    greatest = hn::Max(greatest, hn::LoadU(kReals, values + i));
  }
  Range range = {hn::GetLane(hn::MinOfLanes(kReals, least)),
                 hn::GetLane(hn::MaxOfLanes(kReals, greatest))};
  for (; i < count; ++i) range.add(values[i]);
  return range;
}

std::size_t copy_all_numbers(const double* values, std::size_t count, double* out) {
  const std::size_t lanes = hn::Lanes(kReals);
  std::size_t copied = 0;
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto some = hn::LoadU(kReals, values + i);
    copied += hn::CompressStore(some, hn::Eq(some, some), kReals, out + copied);
  }
  for (; i < count; ++i) {
    out[copied] = values[i];
    copied += std::isnan(values[i]) ? 0 : 1;
  }
  return copied;
}

}  // namespace spt::zonal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spt::zonal {

HWY_EXPORT(add_by_slices);
HWY_EXPORT(multiply_all);
HWY_EXPORT(find_range);
HWY_EXPORT(copy_all_numbers);

void Total::add(double term) {
  if (std::abs(term) < 0x1p1000) return sum_.add(term);
  not_finite_ += term * kInfinity;
}

void Total::add_all(double* terms, std::size_t count) {
  constexpr std::size_t kFewTerms = 8;
  if (count > kFewTerms && HWY_DYNAMIC_DISPATCH(add_by_slices)(terms, count, sum_)) return;
  for (const double term : std::span(terms, count)) add(term);
}

void Total::add_product(double a, double b) {
  add(a * b);
  if (std::isfinite(a * b)) add(std::fma(a, b, -(a * b)));
}

void Total::clear() {
  sum_.clear();
  not_finite_ = 0;
}

void Total::move_to(std::vector<double>& parts) {
  parts.clear();
  if (not_finite_ != 0) parts.push_back(not_finite_);
  for (double part = 0; not_finite_ == 0 && (part = sum_.rounded()) != 0; sum_.add(-part)) {
    parts.push_back(part);
    if (std::isinf(part)) break;
  }
  clear();
}

void multiply_exactly(const double* a, const double* b, std::size_t count, double* high,
                      double* low) {
  HWY_DYNAMIC_DISPATCH(multiply_all)(a, b, count, high, low);
}

Range range_of(const double* values, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(find_range)(values, count);
}

std::size_t copy_numbers(const double* values, std::size_t count, double* out) {
  return HWY_DYNAMIC_DISPATCH(copy_all_numbers)(values, count, out);
}

}  // namespace spt::zonal
#endif
