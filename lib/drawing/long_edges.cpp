#include "lib/drawing/long_edges.h"

#include <map>

#include "lib/gdal/guard.h"

namespace spt {
namespace {

using Edge = std::pair<Point, Point>;

std::multimap<double, Edge> longest_edges(const source::PlacedLayer& layer) {
  constexpr std::size_t kMostEdges = 256;
  std::multimap<double, Edge> longest;
  double least = 0;
  layer.blocks.for_each_block(1, [&](format::LazyBlock& block, unsigned) {
    const format::Geometries& g = block.geometries();
    for (std::size_t part = 0; part < g.part_kinds.size(); ++part) {
      for (std::uint32_t i = g.point_starts[part] + 1; i < g.point_starts[part + 1]; ++i) {
        const Edge edge = {g.points[i - 1], g.points[i]};
        const double size =
            std::abs(edge.first.x - edge.second.x) + std::abs(edge.first.y - edge.second.y);
        if (!(size > least)) continue;
        longest.emplace(size, edge);
        if (longest.size() > kMostEdges) least = longest.extract(longest.begin()).key();
      }
    }
  });
  return longest;
}

// In pixels, from the middle of its course to its chord.
double greatest_bend(const source::PlacedLayer& layer, const Grid& grid) {
  source::Placer placer(layer);
  double greatest = 0;
  for (const auto& [size, edge] : longest_edges(layer)) {
    const auto [from, to] = edge;
    Box stored;
    stored.add(from);
    stored.add(to);
    if (placer.reach_of(stored).near_tear) continue;  // The cutter follows its course.
    std::vector<Point> points = {from, to, {(from.x + to.x) / 2, (from.y + to.y) / 2}};
    project::transform_each(placer.transformer(), points);
    Box pixels;
    for (Point& point : points) pixels.add(point = grid.to_pixel(point));
    const Point chord = {points[1].x - points[0].x, points[1].y - points[0].y};
    const double bend =
        std::abs(chord.x * (points[2].y - points[0].y) - chord.y * (points[2].x - points[0].x)) /
        std::hypot(chord.x, chord.y);
    if (std::isfinite(bend) && pixels.meets(Window{0, 0, grid.width, grid.height}.box()))
      greatest = std::max(greatest, bend);
  }
  return greatest;
}

}  // namespace

void warn_of_long_edges(const std::string& source, const Placement& placement) {
  constexpr std::uint64_t kMostPoints = 1'000'000;
  double bend = 0;
  std::uint64_t points = 0;
  for (const source::PlacedLayer& layer : placement.layers) {
    points += layer.blocks.layer().counts().points;
    if (layer.to_map.kind != project::Transformation::Kind::none && points <= kMostPoints)
      bend = std::max(bend, greatest_bend(layer, placement.grid));
  }
  if (bend <= 1) return;
  warn(source, ": edges are straight in ", describe(placement.raster.crs.get()),
       ", which takes a long one ", std::round(bend * 10) / 10,
       " pixels off its course in its own CRS. If that course is meant, as along a ",
       "parallel, add vertices first with ogr2ogr -segmentize or shapely.segmentize");
}

}  // namespace spt
