// Chooses what a canvas keeps for each pixel.
#pragma once

#include <climits>

#include "core/burn/canvas.h"

namespace spt::burn {

/// The binary places that a set of values occupies: each is a multiple of 2^lowest below 2^highest.
struct ValueRange {
  int lowest = INT_MAX;
  int highest = INT_MIN;
  bool has_specials = false;

  /// `value` has the form of Part::value in a sum.
  void add(std::uint64_t value, bool is_integer);
  void add(const ValueRange& other);

  static ValueRange of_counts() { return {0, 1, false}; }
  static ValueRange of_z() { return {-kZSumExponent, kZSumExponent, true}; }
  /// The range of these values times the weights of a drawing that has any.
  ValueRange times_weights(const Drawing& drawing) const;
};

/// The layout for every merge but a sum. Every rank is below `points`.
PixelLayout choosing_layout(Merge merge, CellType cell, std::uint64_t points);

/// Wide enough that the sum of any values in `range`, from that many points, is exact. An exact sum
/// does not depend on the scale, so the range need cover only the blocks that are drawn.
PixelLayout summing_layout(const ValueRange& range, bool integer_values, bool with_count,
                           std::uint64_t points);

}  // namespace spt::burn
