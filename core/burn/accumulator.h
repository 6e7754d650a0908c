// An accumulator receives what the pixel rules find, and decides what it means. The rules take its
// type as a template parameter, and use only counts_once(), wants_first_z() and add().
#pragma once

#include "core/burn/canvas.h"

namespace spt::burn {

/// Merges each feature's value into a canvas. Any number of threads may add at once.
struct CanvasAccumulator {
  const Drawing& drawing;
  const Canvas& canvas;

  /// Whether a feature must arrive only once at each pixel, however often it passes there. Under
  /// a width that also saves most of the work.
  SPT_PORTABLE bool counts_once() const {
    return drawing.rule == LineRule::wide ||
           (canvas.layout.merge == Merge::sum && drawing.rule != LineRule::length);
  }
  /// Whether a segment that steps twice within a pixel gives the Z of its first step, or its last.
  SPT_PORTABLE bool wants_first_z() const {
    return canvas.layout.merge == Merge::sum || canvas.layout.merge == Merge::first;
  }

  SPT_PORTABLE void add(const Part& part, const Hit& hit) const {
    std::uint64_t value = 0;
    if (find_value(part, hit, value))
      stamp(canvas, canvas.index(hit.column, hit.row, part.band), value, hit.rank);
  }

  /// Returns false if the hit takes no part.
  SPT_PORTABLE bool find_value(const Part& part, const Hit& hit, std::uint64_t& value) const {
    static_assert(kZSumExponent == 80);
    const Merge merge = canvas.layout.merge;
    value = part.value;
    const double z = hit.z;
    if (hit.weight != 1) {
      value = bits_as<std::uint64_t>(hit.weight * bits_as<double>(value));
    } else if (drawing.values_from_z && merge == Merge::sum) {
      value = bits_as<std::uint64_t>(fabs(z) >= 0x1p80 ? z * HUGE_VAL : z);
    } else if (drawing.values_from_z) {
      if (z != z && (merge == Merge::min || merge == Merge::max)) return false;
      value = to_cell(z, canvas.layout.cell);
    }
    return true;
  }
};

}  // namespace spt::burn
