// Where contours bunch beside open ground, a smooth surface would carry their slope far beyond
// them. So the cells of such a cliff leave the problem, and take their heights from the nearest
// contours. The ground on each side is tied loosely to the cliff's foot or brink.
#pragma once

#include "core/common/progress.h"
#include "core/fill/runs.h"
#include "core/fill/samples.h"

namespace spt::fill {

struct Cliffs {
  /// The samples have levels. Those that reach a cliff's cells lose their weight.
  static Cliffs take_from(const Samples& samples, int width, int height, unsigned threads,
                          const Progress& progress);

  Cells heights;
  Samples ties;
};

/// Contours allow nothing further than one interval from their range. This leaves values alone up
/// to half of that, and bends the rest smoothly.
void keep_within_an_interval(std::span<double> values, const Samples& samples);

}  // namespace spt::fill
