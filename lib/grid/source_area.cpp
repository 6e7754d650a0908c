#include "lib/grid/source_area.h"

namespace spt {
namespace {

// How far from its image a segment between two points of `extent` may run on the map, where it is
// straight. This is twice the most that the middles of the chords of a lattice show.
double greatest_sag(const Box& extent, const project::Transformer& to_map) {
  constexpr int kSide = 5;
  const auto node = [&](int i) {
    const int row = i / kSide;
    return Point{std::lerp(extent.x.min, extent.x.max, i % kSide / (kSide - 1.0)),
                 std::lerp(extent.y.min, extent.y.max, row / (kSide - 1.0))};
  };
  std::vector<Point> points;  // The two ends and the middle of each chord.
  for (int i = 0; i < kSide * kSide; ++i) {
    for (int j = 0; j < i; ++j) {
      const Point a = node(i);
      const Point b = node(j);
      points.insert(points.end(), {a, b, {(a.x + b.x) / 2, (a.y + b.y) / 2}});
    }
  }
  project::transform_each(to_map, points);
  double most = 0;
  for (std::size_t i = 0; i < points.size(); i += 3) {
    const double sag = std::hypot((points[i].x + points[i + 1].x) / 2 - points[i + 2].x,
                                  (points[i].y + points[i + 1].y) / 2 - points[i + 2].y);
    most = std::max(most, std::isnan(sag) ? kInfinity : sag);
  }
  return 2 * most;
}

}  // namespace

std::optional<Box> source_area(const Placement& placement, const Box& extent, const Window& window,
                               int reach) {
  constexpr int kHalvings = 16;
  const source::PlacedLayer& layer = placement.layers.front();
  if (layer.tears) return std::nullopt;
  const Box wanted = window.box().padded(reach + 1);
  if (layer.to_map.kind == project::Transformation::Kind::none)
    return bounds_of(wanted, placement.map_from_pixel);

  // From each side, this cuts off the widest strip that the index of blocks would cull.
  const project::Transformer to_map = layer.to_map.make_sampler();
  const double slack = layer.slack + greatest_sag(extent, to_map);
  const auto misses = [&](const Box& strip) {
    constexpr int kSamplesPerSide = 9;
    const std::optional<Box> image = project::transformed_box(strip, to_map, kSamplesPerSide);
    return image && !wanted.meets(bounds_of(image->padded(slack), placement.grid.to_pixel));
  };
  if (misses(extent)) return Box();
  Box area = extent.padded(std::max(extent.x.size(), extent.y.size()));
  for (Range Box::*axis : {&Box::x, &Box::y}) {
    for (const auto& [near, far] :
         {std::pair(&Range::min, &Range::max), std::pair(&Range::max, &Range::min)}) {
      double cut = extent.*axis.*near;
      double kept = extent.*axis.*far;
      for (int i = 0; i < kHalvings; ++i) {
        Box strip = extent;
        const double middle = strip.*axis.*far = (cut + kept) / 2;
        if (misses(strip)) {
          area.*axis.*near = cut = middle;
        } else {
          kept = middle;
        }
      }
    }
  }
  return area;
}

}  // namespace spt
