#include "lib/drawing/map_metric.h"

#include <array>

#include "lib/crs/transformation.h"
#include "lib/gdal/guard.h"

namespace spt {
namespace {

using burn::GroundNode;
using Vector = std::array<double, 3>;

double dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

burn::Metric metric_of_map(const Georeference& raster) {
  const OGRSpatialReference* crs = raster.crs.get();
  burn::Metric metric;
  double unit = crs != nullptr ? crs->GetLinearUnits() : 1;
  if (crs != nullptr && crs->IsGeographic() != 0) {
    unit = 2 * project::kPi / full_turn(*crs);
    metric.semi_major = crs->GetSemiMajor();
    metric.eccentricity_squared = crs->GetSquaredEccentricity();
  }
  const Affine& a = raster.from_pixel;
  metric.from_pixel = {a.x0 * unit, a.xx * unit, a.xy * unit,
                       a.y0 * unit, a.yx * unit, a.yy * unit};
  return metric;
}

void find_exponents(burn::Metric& metric) {
  const Affine& a = metric.from_pixel;
  // An ellipsoid is curved least at its poles.
  const double radius =
      metric.semi_major > 0 ? metric.semi_major / (1 - metric.eccentricity_squared) : 1;
  double longest = (std::abs(a.xx) + std::abs(a.xy) + std::abs(a.yx) + std::abs(a.yy)) * radius;
  double largest = std::abs(a.xx * a.yy - a.xy * a.yx) * radius * radius;
  constexpr double kOvershoot = 2;  // A bicubic stays within 1.57 times its greatest node.
  for (const GroundNode& node : std::span(metric.ground.nodes, metric.ground.size())) {
    if (metric.semi_major == 0)
      longest = std::max(longest, kOvershoot * (std::sqrt(node.xx) + std::sqrt(node.yy)));
    largest = std::max(largest, kOvershoot * node.area);
  }
  metric.length_exponent = std::clamp(std::ilogb(longest), -900, 900) + 1;
  metric.area_exponent = std::clamp(std::ilogb(largest), -800, 800) + 1;
}

// About how many metres a step of one pixel is, along each axis.
Point pixel_metres(const Georeference& raster) {
  const Affine& a = raster.from_pixel;
  const double unit = metres_per_unit(*raster.crs);
  return {std::hypot(a.xx, a.yx) * unit, std::hypot(a.xy, a.yy) * unit};
}

// The ground at places in pixel space, from central differences of PROJ's inverse. A place that is
// off the map gets an area of zero.
std::vector<GroundNode> sample_ground(const Georeference& raster,
                                      const std::vector<Point>& places) {
  constexpr double kReachMetres = 200;  // The Earth's curve spoils a difference by 2e-10.
  const Point metres = pixel_metres(raster);
  const Point reach = {kReachMetres / metres.x, kReachMetres / metres.y};
  std::vector<Point> points;
  for (const Point place : places) {
    for (const Point side : {Point{-1, 0}, {1, 0}, {0, -1}, {0, 1}})
      points.push_back(raster.from_pixel({place.x + side.x * reach.x, place.y + side.y * reach.y}));
  }
  const Crs base = geographic_base(*raster.crs);
  project::transform_each(
      resolve_transformation(raster.crs, base, format::box_of(points)).make_sampler(), points);

  const double radians = 2 * project::kPi / full_turn(*base);
  const double semi_major = base->GetSemiMajor();
  const double e2 = base->GetSquaredEccentricity();
  const auto in_space = [&](Point point) -> Vector {
    const double latitude = point.y * radians;
    if (!(std::abs(latitude) <= project::kPi / 2)) return {kNaN, kNaN, kNaN};
    const double normal = semi_major / std::sqrt(1 - e2 * std::pow(std::sin(latitude), 2));
    const double radius = normal * std::cos(latitude);
    return {radius * std::cos(point.x * radians), radius * std::sin(point.x * radians),
            normal * (1 - e2) * std::sin(latitude)};
  };
  const auto slope = [&](std::size_t first, double pixels) -> Vector {
    const Vector a = in_space(points[first]);
    const Vector b = in_space(points[first + 1]);
    return {(b[0] - a[0]) / pixels, (b[1] - a[1]) / pixels, (b[2] - a[2]) / pixels};
  };
  constexpr double kMostStretch = 100;  // Any more comes from a difference across a tear.
  std::vector<GroundNode> nodes(places.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Vector across = slope(4 * i, 2 * reach.x);
    const Vector down = slope(4 * i + 2, 2 * reach.y);
    GroundNode node = {dot(across, across), dot(across, down), dot(down, down), 0};
    node.area = std::sqrt(node.xx * node.yy - node.xy * node.xy);
    if (node.area > 0 && std::sqrt(node.xx) < kMostStretch * metres.x &&
        std::sqrt(node.yy) < kMostStretch * metres.y)
      nodes[i] = node;
  }
  return nodes;
}

// Gives each node that is off the map the ground of the nearest that is on it. Returns false if
// there is none.
bool fill_gaps(std::vector<GroundNode>& nodes, std::size_t columns) {
  std::vector<std::size_t> known;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].area > 0) known.push_back(i);
  }
  for (std::size_t next = 0; next < known.size(); ++next) {
    const std::size_t i = known[next];
    for (const std::size_t other : {i % columns > 0 ? i - 1 : i, (i + 1) % columns > 0 ? i + 1 : i,
                                    i - columns, i + columns}) {
      if (other >= nodes.size() || nodes[other].area > 0) continue;
      nodes[other] = nodes[i];
      known.push_back(other);
    }
  }
  return !known.empty();
}

burn::GroundLattice::Axis axis_over(const Range& pixels, double pixel_metres) {
  constexpr double kStepMetres = 50'000;  // A bicubic then errs by about 1e-9.
  constexpr double kMostSteps = 256;
  const double step = std::max(
      {1.0, std::floor(kStepMetres / pixel_metres), std::ceil(pixels.size() / kMostSteps)});
  const double first = std::floor(pixels.min / step);
  return {static_cast<int>(std::ceil(pixels.max / step) - first) + 3, first * step, step};
}

// The part of `limit` that the layers may reach, in pixel space.
Box pixels_reached(const Placement& placement, const Box& limit) {
  Box all;
  for (const source::PlacedLayer& layer : placement.layers) {
    const Box& stored = layer.blocks.layer().extent.box;
    const Box map = stored.empty() ? stored : source::Placer(layer).reach_of(stored).map;
    if (!map.empty()) all.add(bounds_of(map, placement.grid.to_pixel));
  }
  return {{std::max(all.x.min, limit.x.min), std::min(all.x.max, limit.x.max)},
          {std::max(all.y.min, limit.y.min), std::min(all.y.max, limit.y.max)}};
}

}  // namespace

MapMetric::MapMetric(const Placement& placement, const Request& request)
    : metric_(metric_of_map(placement.raster)) {
  const Georeference& raster = placement.raster;
  if (request.on_ground && !(raster.crs && geographic_base(*raster.crs))) {
    throw UsageError("-ground needs a grid that is placed on the Earth, and this one has ",
                     describe(raster.crs.get()), ". Give the source's CRS with -s_srs");
  }
  if (metric_.semi_major > 0 ? raster.from_pixel.yx != 0 : request.on_ground) {
    Box pixels = Window{0, 0, raster.width, raster.height}.box();
    if (request.reaches_outside) {
      constexpr double kRoundTheEarthMetres = 4e7;
      const Point metres = pixel_metres(raster);
      const Box reached =
          pixels_reached(placement, {pixels.x.padded(kRoundTheEarthMetres / metres.x),
                                     pixels.y.padded(kRoundTheEarthMetres / metres.y)});
      if (!reached.empty()) pixels.add(reached);
    }
    make_lattice(raster, pixels);
  }
  find_exponents(metric_);
}

void MapMetric::make_lattice(const Georeference& raster, const Box& pixels) {
  burn::GroundLattice& lattice = metric_.ground;
  lattice.x = axis_over(pixels.x, pixel_metres(raster).x);
  lattice.y = axis_over(pixels.y, pixel_metres(raster).y);
  std::vector<Point> places;
  for (int row = -1; row + 1 < lattice.y.nodes; ++row) {
    for (int column = -1; column + 1 < lattice.x.nodes; ++column)
      places.push_back(
          {lattice.x.origin + column * lattice.x.step, lattice.y.origin + row * lattice.y.step});
  }
  nodes_ = sample_ground(raster, places);
  if (!fill_gaps(nodes_, lattice.x.nodes)) {
    throw UsageError("-ground: PROJ cannot take this grid from ", describe(raster.crs.get()),
                     " back to the Earth. Check the extent, or choose another CRS");
  }
  lattice.nodes = nodes_.data();
}

void warn_of_distortion(const Placement& placement, const Window& window, Quantity quantity) {
  constexpr int kSamplesASide = 5;
  constexpr double kTolerance = 0.01;
  const Georeference& raster = placement.raster;
  if (!raster.crs || raster.crs->IsProjected() == 0) return;
  const Box pixels = pixels_reached(placement, window.box());
  if (pixels.empty()) return;
  std::vector<Point> places;
  for (int row = 0; row < kSamplesASide; ++row) {
    for (int column = 0; column < kSamplesASide; ++column)
      places.push_back({std::lerp(pixels.x.min, pixels.x.max, fraction(column, kSamplesASide - 1)),
                        std::lerp(pixels.y.min, pixels.y.max, fraction(row, kSamplesASide - 1))});
  }
  std::vector<GroundNode> nodes;
  try {
    nodes = sample_ground(raster, places);
  } catch (const UsageError&) {
    return;  // The projection has no inverse.
  }

  const Affine a = metric_of_map(raster).from_pixel;
  const GroundNode map = {a.xx * a.xx + a.yx * a.yx, a.xx * a.xy + a.yx * a.yy,
                          a.xy * a.xy + a.yy * a.yy, std::abs(a.xx * a.yy - a.xy * a.yx)};
  Range scales;
  for (const GroundNode& ground : nodes) {
    if (ground.area == 0) continue;
    const double areal = map.area / ground.area;
    if (quantity == Quantity::areas) {
      scales.add(areal);
      continue;
    }
    // The sum of the squares of the axes of Tissot's ellipse, whose product is the areal scale.
    const double squares = (map.xx * ground.yy - 2 * map.xy * ground.xy + map.yy * ground.xx) /
                           (ground.area * ground.area);
    const double major =
        (std::sqrt(squares + 2 * areal) + std::sqrt(std::max(squares - 2 * areal, 0.0))) / 2;
    scales.add(Range{areal / major, major});
  }
  const double error = scales.max - 1 > 1 - scales.min ? scales.max - 1 : scales.min - 1;
  if (scales.empty() || std::abs(error) <= kTolerance) return;
  warn("In ", describe(raster.crs.get()), ", ", quantity == Quantity::areas ? "areas" : "lengths",
       " are up to ", std::round(std::abs(error) * 1000) / 10, "% too ",
       error > 0 ? "great" : "small", " here. Add -ground to measure them on the ellipsoid");
}

}  // namespace spt
