// A line segment in pixel space, and what the three line rules share.
#pragma once

#include "core/burn/drawing.h"

namespace spt::burn {

struct Vertex {
  double x;
  double y;
  double z;
};

SPT_PORTABLE bool is_drawable(const Vertex& vertex) {
  return fabs(vertex.x) < HUGE_VAL && fabs(vertex.y) < HUGE_VAL;
}

SPT_PORTABLE bool lies_in(const Vertex& at, const Window& window) {
  return at.x >= window.left && at.x < window.right && at.y >= window.top && at.y < window.bottom;
}

/// In the order of traversal. GDAL walks a line backwards, so `from` is the later stored vertex.
struct Segment {
  Vertex from;
  Vertex to;
};

/// The centre rule draws any vertex of a pixel as it does this one.
SPT_PORTABLE Vertex middle_of(int column, int row) {
  return {column + 0.5, row + 0.5, 0};
}

/// About how many pixels a segment runs through.
SPT_PORTABLE double steps_of(const Segment& s) {
  return fabs(s.to.x - s.from.x) + fabs(s.to.y - s.from.y);
}

/// Lets `count` threads share one segment or span: each takes every count-th step.
struct Share {
  int index = 0;
  int count = 1;
};

/// Whether a segment stays more than `reach` pixels clear of the window.
SPT_PORTABLE bool misses(const Segment& s, const Window& window, double reach = kHairlineReach) {
  return greater(s.from.x, s.to.x) < window.left - reach ||
         lesser(s.from.x, s.to.x) > window.right + reach ||
         greater(s.from.y, s.to.y) < window.top - reach ||
         lesser(s.from.y, s.to.y) > window.bottom + reach;
}

SPT_PORTABLE double magnitude_of(const Vertex& vertex) {
  return greater(fabs(vertex.x), fabs(vertex.y));
}

/// Moves `end` along the segment until its `axis` is within `limit`. Working from the other end
/// keeps the part that is in view precise, and halving keeps differences finite.
SPT_PORTABLE void pull_in(Vertex& end, const Vertex& other, double Vertex::*axis, double limit) {
  if (fabs(end.*axis) <= limit) return;
  const double edge = copysign(limit, end.*axis);
  const double run = end.*axis / 2 - other.*axis / 2;
  const double t = run == 0 ? 0 : clamped((edge / 2 - other.*axis / 2) / run, 0.0, 1.0);
  end = {other.x + (end.x / 2 - other.x / 2) * t * 2, other.y + (end.y / 2 - other.y / 2) * t * 2,
         other.z + (end.z - other.z) * t};
  end.*axis = edge;
}

SPT_PORTABLE_COLD Segment shortened(Segment s, double limit) {
  pull_in(s.from, s.to, &Vertex::x, limit);
  pull_in(s.to, s.from, &Vertex::x, limit);
  pull_in(s.from, s.to, &Vertex::y, limit);
  pull_in(s.to, s.from, &Vertex::y, limit);
  return s;
}

/// Cuts off what lies more than `limit` pixels from the origin, so that integers cannot overflow.
SPT_PORTABLE void keep_within(Segment& s, double limit) {
  if (greater(magnitude_of(s.from), magnitude_of(s.to)) > limit) s = shortened(s, limit);
}

SPT_PORTABLE std::int64_t floor_to_integer(double value) {
#ifdef __CUDA_ARCH__
  return __double2ll_rd(value);
#else
  const auto cut = static_cast<std::int64_t>(value);
  return cut - (static_cast<double>(cut) > value ? 1 : 0);
#endif
}

}  // namespace spt::burn
