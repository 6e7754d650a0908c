// A chart is a pair of polynomials that does what PROJ does, over one box of the source CRS. These
// are plain data, which scalar, SIMD and device code all read.
#pragma once

#include <cstdint>

#include "core/common/box.h"
#include "core/common/portable.h"

namespace spt::project {

/// Whether the point is in the box, without its upper edges.
SPT_PORTABLE bool lies_in(Point point, const Box& box) {
  return point.x >= box.x.min && point.x < box.x.max && point.y >= box.y.min && point.y < box.y.max;
}

struct Chart {
  static constexpr int kDegree = 8;
  static constexpr int kTerms = (kDegree + 1) * (kDegree + 2) / 2;

  Box box;
  /// The polynomials take (point - centre) * scale, and `image` is added to their values.
  Point centre{};
  Point scale{};
  Point image{};
  double x[kTerms] = {};
  double y[kTerms] = {};
};

/// Transforms in place, with the same bits as scalar::transform.
void transform_points(const Chart& chart, double* x, double* y, std::size_t count);

/// A tree that finds a point's chart among some, in memory that a GPU can be given.
struct ChartTree {
  /// The number of a fork, or the complement of the number of a chart, or kNothing.
  using Link = std::int32_t;
  static constexpr Link kNothing = INT32_MIN;
  struct Fork {
    double at;
    std::int64_t divides_y;  ///< A flag, so wide that no padding is left undefined.
    Link below;
    Link above;
  };

  const Fork* forks = nullptr;
  const Chart* charts = nullptr;
  Link root = kNothing;

  /// Null if none of the charts holds the point.
  SPT_PORTABLE const Chart* find(Point point) const {
    Link link = root;
    while (link >= 0) {
      const Fork& fork = forks[link];
      link = (fork.divides_y != 0 ? point.y : point.x) < fork.at ? fork.below : fork.above;
    }
    return link != kNothing && lies_in(point, charts[~link].box) ? charts + ~link : nullptr;
  }
};

}  // namespace spt::project
