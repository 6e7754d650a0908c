// The length of a segment inside each cell. A piece depends on the segment and the cell alone, so
// every window gives the same bits. A segment along a grid line belongs to the cells right of or
// below it.
#pragma once

#include "core/burn/segment.h"

namespace spt::burn {

namespace length {

/// Shares of a segment, from 0 at its start to 1 at its end.
struct Interval {
  double begin;
  double end;
};

/// One coordinate along a segment.
class Track {
 public:
  SPT_PORTABLE Track(double first, double last)
      : start(first),
        change(fabs(last - first) < 1e-200 ? 0 : last - first),
        inverse_(1 / change) {}

  /// The part of `within` that lies in column or row `cell`.
  SPT_PORTABLE Interval inside(int cell, Interval within) const {
    if (change == 0) return floor_to_integer(start) == cell ? within : Interval{0, 0};
    const double a = (cell - start) * inverse_;
    const double b = (cell + 1.0 - start) * inverse_;
    return {greater(within.begin, lesser(a, b)), lesser(within.end, greater(a, b))};
  }

  /// The cells that `part` may reach, with a margin for rounding, kept within first <= cell < end.
  SPT_PORTABLE void narrow(Interval part, int& first, int& end) const {
    const double a = start + part.begin * change;
    const double b = start + part.end * change;
    const double margin = 0x1p-48 * (fabs(start) + fabs(change));
    first = static_cast<int>(
        clamped<std::int64_t>(floor_to_integer(lesser(a, b) - margin), first, end));
    end = static_cast<int>(
        clamped<std::int64_t>(floor_to_integer(greater(a, b) + margin) + 1, first, end));
  }

  double start;
  double change;

 private:
  double inverse_;
};

/// Metres along a path that is straight in longitude and latitude, by Gauss's three-point rule on
/// stretches of at most 0.01 radians of latitude.
SPT_PORTABLE_COLD double on_ellipsoid(const Metric& metric, double first_latitude, Point change) {
  const double e2 = metric.eccentricity_squared;
  const int stretches = 1 + static_cast<int>(lesser(fabs(change.y), 7.0) * 100);
  double sum = 0;
  for (int node = 0; node < 3 * stretches; ++node) {
    const int stretch = node / 3;
    const int side = node % 3 - 1;
    const double t = (stretch + 0.5 + side * 0.3872983346207417) / stretches;
    const auto latitude =
        project::scalar::sine_cosine(clamped(first_latitude + t * change.y, -2.0, 2.0));
    const double w2 = 1 / (1 - e2 * latitude.sin * latitude.sin);
    const double north = (1 - e2) * w2 * change.y;
    const double east = latitude.cos * change.x;
    sum += (side == 0 ? 8.0 : 5.0) * sqrt(w2 * (north * north + east * east));
  }
  return metric.semi_major * sum / (18.0 * stretches);
}

/// Measures pieces of one segment.
class Ruler {
 public:
  SPT_PORTABLE Ruler(const Metric& metric, const Segment& segment)
      : metric_(metric),
        from_{segment.from.x, segment.from.y},
        pixels_{segment.to.x - from_.x, segment.to.y - from_.y},
        change_{pixels_.x * metric.from_pixel.xx + pixels_.y * metric.from_pixel.xy,
                pixels_.x * metric.from_pixel.yx + pixels_.y * metric.from_pixel.yy},
        whole_(sqrt(change_.x * change_.x + change_.y * change_.y)) {}

  SPT_PORTABLE double metres(Interval piece) const {
    const double part = piece.end - piece.begin;
    if (metric_.is_plane()) return whole_ * part;
    if (metric_.semi_major != 0) {
      return on_ellipsoid(metric_, metric_.from_pixel(from_).y + piece.begin * change_.y,
                          {change_.x * part, change_.y * part});
    }
    return ground::length_of(metric_,
                             {from_.x + piece.begin * pixels_.x, from_.y + piece.begin * pixels_.y},
                             {pixels_.x * part, pixels_.y * part});
  }

 private:
  const Metric& metric_;
  Point from_;
  Point pixels_;
  Point change_;  ///< In metres or radians.
  double whole_;
};

}  // namespace length

/// Calls emit(column, row, metres) for each cell of `window` in which the segment has a length.
template <typename Emit>
SPT_PORTABLE void walk_length(Segment s, const Metric& metric, const Window& window, Share share,
                              Emit emit) {
  if (misses(s, window)) return;
  keep_within(s, 0x1p32);
  // Shares are most precise near 0, which should be the end that is nearer the grid.
  if (magnitude_of(s.from) > magnitude_of(s.to)) s = {s.to, s.from};
  const Point pixels = {s.to.x - s.from.x, s.to.y - s.from.y};
  const length::Ruler ruler(metric, s);
  const auto emit_piece = [&](int column, int row, length::Interval piece) {
    const double metres = quantised(ruler.metres(piece), metric.length_exponent - kLengthBits);
    if (metres > 0) emit(column, row, metres);
  };

  const std::int64_t column = floor_to_integer(s.from.x);
  const std::int64_t row = floor_to_integer(s.from.y);
  if (column == floor_to_integer(s.to.x) && row == floor_to_integer(s.to.y)) {
    if (share.index == 0 && window.holds(column, row))
      emit_piece(static_cast<int>(column), static_cast<int>(row), {0, 1});
    return;
  }
  const bool steep = fabs(pixels.y) > fabs(pixels.x);
  const length::Track major(steep ? s.from.y : s.from.x, steep ? s.to.y : s.to.x);
  const length::Track minor(steep ? s.from.x : s.from.y, steep ? s.to.x : s.to.y);
  int first = steep ? window.top : window.left;
  int end = steep ? window.bottom : window.right;
  major.narrow({0, 1}, first, end);
  for (std::int64_t step = std::int64_t{first} + share.index; step < end; step += share.count) {
    const auto along = static_cast<int>(step);
    const length::Interval slab = major.inside(along, {0, 1});
    if (slab.end <= slab.begin) continue;
    int aside = steep ? window.left : window.top;
    int aside_end = steep ? window.right : window.bottom;
    for (minor.narrow(slab, aside, aside_end); aside < aside_end; ++aside) {
      const length::Interval piece = minor.inside(aside, slab);
      if (piece.end > piece.begin) emit_piece(steep ? aside : along, steep ? along : aside, piece);
    }
  }
}

}  // namespace spt::burn
