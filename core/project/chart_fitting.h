// Fits a chart to a transformation, and measures how well it does.
#pragma once

#include "core/project/chart.h"
#include "core/project/transformer.h"

namespace spt::project {

struct FittedChart {
  Chart chart;
  /// The largest distance from the transformation, in the target's units. It is infinite if a
  /// sample fails, or if the transformation does not go on smoothly around the box.
  double error = kInfinity;
  bool all_samples_fail = false;
};

FittedChart fit_chart(const Box& box, const Transformer& transform);

}  // namespace spt::project
