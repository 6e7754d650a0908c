// A sum of doubles that is exact, and so the same in any order.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace spt {

/// Signed digits of 32 bits that span every finite double. It takes up to 2^30 terms.
class WideSum {
 public:
  /// Adds count times 2^exponent. The exponent is a double's, from -1074 up.
  void add(std::int64_t count, int exponent) {
    const int place = exponent - kLowestExponent;
    __int128_t rest = static_cast<__int128_t>(count) * (std::int64_t{1} << place % 32);
    auto digit = static_cast<std::size_t>(place / 32);
    first_ = std::min(first_, digit);
    for (int i = 0; i < 2; ++i, rest >>= 32) digits_[digit++] += static_cast<std::uint32_t>(rest);
    digits_[digit] += static_cast<std::int64_t>(rest);
    last_ = std::max(last_, digit + 1);
  }

  /// `value` is finite.
  void add(double value) {
    if (value == 0) return;
    constexpr std::int64_t kHiddenBit = std::int64_t{1} << 52;
    const auto bits = std::bit_cast<std::int64_t>(value);
    const auto biased = static_cast<int>(bits >> 52 & 0x7FF);
    const std::int64_t magnitude = (bits & (kHiddenBit - 1)) | (biased > 0 ? kHiddenBit : 0);
    add(bits < 0 ? -magnitude : magnitude, std::max(biased, 1) - 1 + kLowestExponent);
  }

  void clear() {
    for (; first_ <= last_; ++first_) digits_[first_] = 0;
    first_ = SIZE_MAX;
    last_ = 0;
  }

  /// To the nearest double. The sum stays as it is.
  double rounded() {
    if (first_ > last_) return 0;
    carry();
    const bool negative = digits_[last_] < 0;
    if (negative) negate();
    std::size_t next = last_ + 1;
    __int128_t top = 0;
    while (next > first_ && top >> 64 == 0) top = top << 32 | digits_[--next];
    // Whatever lies below those bits matters only for breaking a tie.
    for (std::size_t i = first_; i < next; ++i) top |= digits_[i] != 0 ? 1 : 0;
    if (negative) negate();
    return std::ldexp(static_cast<double>(negative ? -top : top),
                      32 * static_cast<int>(next) + kLowestExponent);
  }

 private:
  static constexpr int kLowestExponent = -1074;

  void carry() {
    for (std::size_t i = first_; i < last_; ++i) {
      digits_[i + 1] += digits_[i] >> 32;
      digits_[i] &= 0xFFFFFFFF;
    }
  }
  void negate() {
    for (std::size_t i = first_; i <= last_; ++i) digits_[i] = -digits_[i];
    carry();
  }

  std::array<std::int64_t, 72> digits_{};
  std::size_t first_ = SIZE_MAX;
  std::size_t last_ = 0;
};

}  // namespace spt
