#include "core/burn/exact_sum.h"

#include "core/common/wide_sum.h"

namespace spt::burn {
namespace {

// The sum in units of the lowest limb, if that fits 128 bits.
std::optional<__int128_t> joined_limbs(const PixelLayout& layout, const std::uint64_t* words) {
  if ((layout.limbs - 1) * layout.limb_bits + 66 > 128) return std::nullopt;
  __int128_t sum = 0;
  for (int i = layout.limbs; i-- > 0;) {
    sum = sum * (std::int64_t{1} << layout.limb_bits) + static_cast<std::int64_t>(words[i]);
  }
  return sum;
}

std::uint64_t specials_of(const PixelLayout& layout, const std::uint64_t* words) {
  return layout.has_specials ? words[layout.limbs] : 0;
}

double scaled(double value, int exponent) {
  return std::abs(exponent) < 1000 ? value * power_of_two(exponent) : std::ldexp(value, exponent);
}

}  // namespace

double rounded_sum(const PixelLayout& layout, const std::uint64_t* words, double start) {
  const Addend extra = addend_of(bits_as<std::uint64_t>(start), false);
  if (const std::uint64_t specials = specials_of(layout, words) | extra.special; specials != 0) {
    return specials == kAddedPlusInfinity    ? kInfinity
           : specials == kAddedMinusInfinity ? -kInfinity
                                             : kNaN;
  }
  if (const auto whole = joined_limbs(layout, words)) {
    const bool exact = *whole < std::int64_t{1} << 53 && *whole > -(std::int64_t{1} << 53);
    const double sum = scaled(exact ? static_cast<double>(static_cast<std::int64_t>(*whole))
                                    : static_cast<double>(*whole),
                              layout.lowest_exponent);
    if (start == 0) return sum;
    if (exact && std::isfinite(sum)) return start + sum;
  }
  WideSum total;
  for (int i = 0; i < layout.limbs; ++i) {
    total.add(static_cast<std::int64_t>(words[i]), layout.lowest_exponent + i * layout.limb_bits);
  }
  const auto magnitude = static_cast<std::int64_t>(extra.magnitude);
  if (magnitude != 0) total.add(extra.negative ? -magnitude : magnitude, extra.exponent);
  return total.rounded();
}

std::optional<__int128_t> integer_sum(const PixelLayout& layout, const std::uint64_t* words) {
  if (layout.lowest_exponent < 0 || specials_of(layout, words) != 0) return std::nullopt;
  if (layout.lowest_exponent + (layout.limbs - 1) * layout.limb_bits > 63) return std::nullopt;
  // The limbs of int64 values start below bit 64, and the carries of the top one stay below bit
  // 127.
  __int128_t sum = 0;
  for (int i = 0; i < layout.limbs; ++i) {
    sum += static_cast<std::int64_t>(words[i]) *
           (__int128_t{1} << (layout.lowest_exponent + i * layout.limb_bits));
  }
  return sum;
}

}  // namespace spt::burn
