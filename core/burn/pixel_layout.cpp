#include "core/burn/pixel_layout.h"

#include <bit>

#include "core/burn/measure.h"

namespace spt::burn {
namespace {

int bits_for(std::uint64_t value) {
  return static_cast<int>(std::bit_width(value));
}

ValueRange range_of_weights(const Drawing& drawing) {
  const Metric& metric = drawing.metric;
  switch (drawing.measure) {
    case Measure::share:
      return {-kShareBits, 0};
    case Measure::area:
      return {metric.area_exponent - kAreaBits, metric.area_exponent};
    case Measure::fraction:
      return {-kFractionBits, 0};
    default:
      return {metric.length_exponent - kLengthBits, metric.length_exponent};
  }
}

}  // namespace

void ValueRange::add(std::uint64_t value, bool is_integer) {
  const Addend addend = addend_of(value, is_integer);
  has_specials = has_specials || addend.special != 0;
  if (addend.magnitude == 0) return;
  lowest = std::min(lowest, addend.exponent + std::countr_zero(addend.magnitude));
  highest = std::max(highest, addend.exponent + bits_for(addend.magnitude));
}

void ValueRange::add(const ValueRange& other) {
  *this = {std::min(lowest, other.lowest), std::max(highest, other.highest),
           has_specials || other.has_specials};
}

ValueRange ValueRange::times_weights(const Drawing& drawing) const {
  if (lowest > highest) return *this;
  const ValueRange weights = range_of_weights(drawing);
  const int top = highest + weights.highest + 1;
  return {std::max(lowest + weights.lowest, -1074), std::clamp(top, -1073, 1024),
          has_specials || top > 1023};
}

PixelLayout choosing_layout(Merge merge, CellType cell, std::uint64_t points) {
  PixelLayout layout;
  layout.merge = merge;
  layout.cell = cell;
  if (merge == Merge::min || merge == Merge::max) layout.words = 1;
  if (merge == Merge::largest) layout.words = 2;
  if (merge == Merge::first || merge == Merge::last) {
    layout.payload_bits = 64 - bits_for(points | 1);
    layout.words = divide_up(8 * cell.bytes, layout.payload_bits);
  }
  return layout;
}

PixelLayout summing_layout(const ValueRange& range, bool integer_values, bool with_count,
                           std::uint64_t points) {
  PixelLayout layout;
  layout.merge = Merge::sum;
  // A point adds to a pixel at most twice: for a polygon's fill and for its horizontal edge.
  layout.limb_bits = 63 - bits_for(2 * points + 1);
  const bool all_zero = range.lowest > range.highest;
  layout.lowest_exponent = all_zero ? 0 : range.lowest;
  layout.limbs =
      all_zero ? 1 : std::max(1, divide_up(range.highest - range.lowest, layout.limb_bits));
  layout.integer_values = integer_values;
  layout.has_specials = range.has_specials;
  layout.has_count = with_count;
  layout.words = layout.limbs + (range.has_specials ? 1 : 0) + (with_count ? 1 : 0);
  return layout;
}

}  // namespace spt::burn
