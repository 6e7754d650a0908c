// Projects one point in a kernel.
#pragma once

#include "core/common/box.h"
#include "core/project/scalar.h"

namespace spt::cuda {

inline bool is_only_transverse_mercator(const project::Pipeline& pipeline) {
  return pipeline.forward.method == project::Method::transverse_mercator &&
         pipeline.inverse.method == project::Method::none && !pipeline.before.swap &&
         !pipeline.after.swap;
}

template <bool kTransverseOnly>
__device__ Point project_point(const project::Pipeline& pipeline, Point point) {
  if constexpr (kTransverseOnly) {
    // Known values let the compiler leave out the other formulas and the registers they need.
    project::Pipeline known = pipeline;
    known.forward.method = project::Method::transverse_mercator;
    known.inverse.method = project::Method::none;
    known.before.swap = known.after.swap = false;
    project::scalar::transform(known, point.x, point.y);
  } else {
    project::scalar::transform(pipeline, point.x, point.y);
  }
  return point;
}

/// NaN for a point that no chart holds.
__device__ inline Point chart_point(const project::ChartTree& charts, Point point) {
  const project::Chart* chart = charts.find(point);
  if (chart == nullptr) return {kNaN, kNaN};
  project::scalar::transform(*chart, point.x, point.y);
  return point;
}

}  // namespace spt::cuda
