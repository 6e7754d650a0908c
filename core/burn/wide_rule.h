// The rule for a width: a cell is burned if its centre is within a radius of a segment. What is
// that near a segment is convex, so it meets each row in one stretch.
#pragma once

#include "core/burn/segment.h"

namespace spt::burn {

/// The ground's measure of a step in pixels, near a place in pixel space.
SPT_PORTABLE_COLD Frame frame_on_ground(const Metric& metric, Point at) {
  if (metric.semi_major == 0) {
    const GroundLattice& lattice = metric.ground;
    const ground::Taps x = ground::taps_at(lattice.x, at.x);
    const ground::Taps y = ground::taps_at(lattice.y, at.y);
    return Frame::of(ground::blend(lattice, x, y, [](const GroundNode& node) { return node.xx; }),
                     ground::blend(lattice, x, y, [](const GroundNode& node) { return node.xy; }),
                     ground::blend(lattice, x, y, [](const GroundNode& node) { return node.yy; }));
  }
  const Affine& a = metric.from_pixel;
  const auto latitude = project::scalar::sine_cosine(clamped(a(at).y, -2.0, 2.0));
  const double e2 = metric.eccentricity_squared;
  const double w2 = 1 / (1 - e2 * latitude.sin * latitude.sin);
  const double east = metric.semi_major * sqrt(w2) * greater(latitude.cos, 1e-9);
  const double north = metric.semi_major * sqrt(w2) * w2 * (1 - e2);
  return Frame::of({0, a.xx * east, a.xy * east, 0, a.yx * north, a.yy * north});
}

/// Columns, as far as they matter.
struct Reach {
  double left = HUGE_VAL;
  double right = -HUGE_VAL;

  SPT_PORTABLE void add(double from, double to) {
    left = lesser(left, from);
    right = greater(right, to);
  }
};

/// Where the line `y` is within `radius` of the segment from the origin to `end`, in pixels.
SPT_PORTABLE Reach reach_in_row(const Frame& frame, Point end, double radius, double y) {
  const Point far = {frame.across * (end.x + frame.shear * end.y), frame.down * end.y};
  const double v = frame.down * y;
  Reach reach;
  for (int i = 0; i < 2; ++i) {
    const Point centre = i == 0 ? Point{0, 0} : far;
    const double square = radius * radius - (v - centre.y) * (v - centre.y);
    if (square >= 0) reach.add(centre.x - sqrt(square), centre.x + sqrt(square));
  }
  if (far.y != 0) {
    const double length = sqrt(far.x * far.x + far.y * far.y);
    const Point aside = {-far.y / length * radius, far.x / length * radius};
    for (int sign = -1; sign <= 1; sign += 2) {
      const double t = (v - sign * aside.y) / far.y;
      const double u = sign * aside.x + t * far.x;
      if (t >= 0 && t <= 1) reach.add(u, u);
    }
  }
  return {reach.left / frame.across - frame.shear * y,
          reach.right / frame.across - frame.shear * y};
}

/// Calls emit(row, first, end) for the cells first <= column < end that a segment burns in
/// `window`. With Brush::has_radii, its `from` has its radius for a Z.
template <typename Emit>
SPT_PORTABLE void walk_wide(Segment s, const Drawing& drawing, const Window& window, Share share,
                            Emit emit) {
  const Brush& brush = drawing.brush;
  const double radius = brush.has_radii ? s.from.z : brush.radius;
  if (!(radius > 0) || misses(s, window, drawing.reach)) return;
  keep_within(s, 0x1p40);
  // Counting from the end that is nearer the grid keeps the part in view precise.
  if (magnitude_of(s.to) < magnitude_of(s.from)) s = {s.to, s.from};
  const Point end = {s.to.x - s.from.x, s.to.y - s.from.y};
  const double rows = radius / brush.frame.down + 0.51;
  const auto within = [](double at, int low, int high) {
    return floor_to_integer(clamped<double>(at, low, high));
  };
  const std::int64_t last = within(greater(s.from.y, s.to.y) + rows, window.top, window.bottom);
  for (std::int64_t row =
           within(lesser(s.from.y, s.to.y) - rows + 1, window.top, window.bottom) + share.index;
       row < last; row += share.count) {
    const double centre = static_cast<double>(row) + 0.5;
    const double y = centre - s.from.y;
    const Frame frame =
        brush.follows_ground
            ? frame_on_ground(
                  drawing.metric,
                  {s.from.x + end.x * (end.y == 0 ? 0.5 : clamped(y / end.y, 0.0, 1.0)), centre})
            : brush.frame;
    const Reach reach = reach_in_row(frame, end, radius, y);
    const double left = s.from.x + greater(reach.left, lesser(end.x, 0.0) - drawing.reach);
    const double right = s.from.x + lesser(reach.right, greater(end.x, 0.0) + drawing.reach);
    const std::int64_t first = -within(0.5 - left, -window.right, -window.left);
    const std::int64_t stop = within(right + 0.5, window.left, window.right);
    if (first < stop) emit(static_cast<int>(row), static_cast<int>(first), static_cast<int>(stop));
  }
}

}  // namespace spt::burn
