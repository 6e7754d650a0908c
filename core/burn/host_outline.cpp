// Highway compiles this file once for each instruction set.
#include "core/burn/host_outline.h"

#include <array>
#include <numeric>

#include "core/common/highway.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/burn/host_outline.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spt::burn::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The compiler makes vectors of the plain loops.
PlacedOutline place_points(const Drawing& drawing, DrawnAs drawn_as, std::span<Point> points) {
  constexpr std::size_t kChunk = 128;
  const Affine a = drawing.from_pixel;
  const hn::CappedTag<double, 8> d;
  const std::size_t lanes = hn::Lanes(d);
  auto low_x = hn::Set(d, kInfinity);
  auto low_y = low_x;
  auto high_x = hn::Neg(low_x);
  auto high_y = high_x;
  auto not_finite = hn::Zero(d);
  std::array<double, kChunk> x;  // NOLINT(*-member-init): filled as far as needed.
  std::array<double, kChunk> y;  // NOLINT(*-member-init)
  for (std::size_t first = 0; first < points.size(); first += kChunk) {
    Point* chunk = &points[first];
    const std::size_t count = std::min(kChunk, points.size() - first);
    if (drawn_as >= DrawnAs::ring && a.xy == 0 && a.yx == 0) {
      for (std::size_t i = 0; i < count; ++i) {
        x[i] = area::along_axis(chunk[i].x, a.x0, a.xx);
        y[i] = area::along_axis(chunk[i].y, a.y0, a.yy);
      }
    } else {
      for (std::size_t i = 0; i < count; ++i) {
        const Point pixel = in_pixel_space(drawing, drawn_as, chunk[i]);
        x[i] = pixel.x;
        y[i] = pixel.y;
      }
    }
    for (std::size_t i = 0; i < count; ++i) chunk[i] = {x[i], y[i]};
    for (std::size_t i = count; i % lanes != 0; ++i) {
      x[i] = x[0];
      y[i] = y[0];
    }
    for (std::size_t i = 0; i < count; i += lanes) {
      const auto xs = hn::LoadU(d, &x[i]);
      const auto ys = hn::LoadU(d, &y[i]);
      low_x = hn::Min(low_x, xs);
      low_y = hn::Min(low_y, ys);
      high_x = hn::Max(high_x, xs);
      high_y = hn::Max(high_y, ys);
      not_finite = not_finite + (xs * hn::Zero(d) + ys * hn::Zero(d));
    }
  }
  PlacedOutline placed = {
      {{hn::GetLane(hn::MinOfLanes(d, low_x)), hn::GetLane(hn::MinOfLanes(d, low_y))},
       {hn::GetLane(hn::MaxOfLanes(d, high_x)), hn::GetLane(hn::MaxOfLanes(d, high_y))}}};
  const Bounds& box = placed.bounds;
  const double farthest = std::max({-box.low.x, -box.low.y, box.high.x, box.high.y});
  if (hn::GetLane(hn::SumOfLanes(d, not_finite)) == 0 && farthest <= area::kFarthest) return placed;
  placed = {};
  for (Point& point : points) {
    if (drawn_as >= DrawnAs::ring) point = area::within_reach(point);
    placed.bounds.add({point, point});
    placed.failed += is_finite(point) ? 0 : 1;
  }
  return placed;
}

double sum_triangles(const Outline& ring) {
  std::array<double, kPartialSums> sums;  // NOLINT(*-member-init): filled as far as needed.
  const std::size_t used = std::min(ring.count, kPartialSums);
  for (std::uint32_t i = 0; i < used; ++i) sums[i] = ring.triangle(i);
  for (std::size_t first = kPartialSums; first < ring.count; first += kPartialSums) {
    const Point* to = ring.points + first;
    const Point* from = to - 1;
    const std::size_t count = std::min<std::size_t>(kPartialSums, ring.count - first);
    for (std::size_t i = 0; i < count; ++i)
      sums[i] += triangle_area(ring.points[0], from[i], to[i]);
  }
  return std::accumulate(sums.begin(), sums.begin() + used, 0.0);
}

}  // namespace spt::burn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spt::burn {

HWY_EXPORT(place_points);
HWY_EXPORT(sum_triangles);

PlacedOutline place_outline(const Drawing& drawing, DrawnAs drawn_as, std::span<Point> points) {
  return HWY_DYNAMIC_DISPATCH(place_points)(drawing, drawn_as, points);
}

double signed_area(const Outline& ring) {
  return HWY_DYNAMIC_DISPATCH(sum_triangles)(ring);
}

}  // namespace spt::burn
#endif
