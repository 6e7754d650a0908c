#include "lib/benchmark/county.h"

#include <numbers>
#include <random>

#include "core/common/error.h"
#include "driver/geometry_conversion.h"
#include "lib/crs/crs.h"
#include "lib/gdal/error_trap.h"
#include "lib/vector/input.h"

namespace spt {
namespace {

double metres_along(std::span<const Point> line) {
  constexpr double kMetresPerDegree = 111195;
  double metres = 0;
  for (std::size_t i = 1; i < line.size(); ++i) {
    const double east = (line[i].x - line[i - 1].x) * std::cos(line[i].y * std::numbers::pi / 180);
    metres += kMetresPerDegree * std::hypot(east, line[i].y - line[i - 1].y);
  }
  return metres;
}

void add_attributes(County& county, std::string_view feature_class, double metres) {
  county.columns[0].add_bytes(feature_class);
  county.columns[1].add_real(std::round(metres * 10) / 10);
}

void add_line(County& county, std::span<const Point> line, std::string_view feature_class) {
  format::Geometries& geometries = county.geometries;
  geometries.points.insert(geometries.points.end(), line.begin(), line.end());
  geometries.end_part(format::PartKind::line);
  geometries.end_feature(format::geometry_type(format::Shape::line));
  add_attributes(county, feature_class, metres_along(line));
}

// Makes up a class for a line without one: mostly local roads, as in TIGER.
std::string_view some_class(std::size_t record) {
  constexpr std::array<std::string_view, 10> kClasses = {
      "S1400", "S1400", "H3010", "S1400", "P0001", "S1740", "S1400", "H3010", "S1200", "S1400"};
  return record % 97 == 0 ? "S1100" : kClasses.at(record * 2654435761U / 64 % kClasses.size());
}

void add_layer(OGRLayer& layer, bool as_polygons, County& county) {
  const Crs nad83 = parse_crs("EPSG:4269", "");
  const OGRSpatialReference* crs = layer.GetSpatialRef();
  const std::unique_ptr<OGRCoordinateTransformation> to_degrees(
      crs != nullptr && !x_is_longitude(*crs) ? OGRCreateCoordinateTransformation(crs, nad83.get())
                                              : nullptr);
  const int class_field = layer.GetLayerDefn()->GetFieldIndex("MTFCC");
  for (const auto& feature : layer) {
    OGRGeometry* geometry = feature->GetGeometryRef();
    if (geometry == nullptr || (to_degrees && geometry->transform(to_degrees.get()) != OGRERR_NONE))
      continue;
    const auto feature_class = [&] {
      return class_field >= 0 ? feature->GetFieldAsString(class_field) : some_class(county.size());
    };
    format::Geometries parts;
    driver::add_geometry(geometry, parts);
    double perimeter = 0;
    for (std::size_t part = 0; part < parts.part_kinds.size(); ++part) {
      const auto line = std::span(parts.points)
                            .subspan(parts.point_starts[part],
                                     parts.point_starts[part + 1] - parts.point_starts[part]);
      if (as_polygons) perimeter += metres_along(line);
      if (!as_polygons && line.size() >= 2) add_line(county, line, feature_class());
    }
    const OGRwkbGeometryType type = wkbFlatten(geometry->getGeometryType());
    if (perimeter > 0 && (type == wkbPolygon || type == wkbMultiPolygon)) {
      add_attributes(county, feature_class(), perimeter);
      geometry->flattenTo2D();
      driver::add_geometry(geometry, county.geometries);
    }
  }
}

}  // namespace

std::vector<format::Field> benchmark_fields() {
  std::vector<format::Field> fields(2);
  fields[0].name = "MTFCC";
  fields[1].name = "LENGTH";
  fields[1].type = format::FieldType::real;
  return fields;
}

County read_county(const std::string& path, bool as_polygons) {
  County county = County::for_fields(benchmark_fields());
  for (const std::string& member : expand_zip(path)) {
    const GDALDatasetUniquePtr dataset = open_vector(member, {});
    const ErrorTrap trap;
    for (OGRLayer* layer : dataset->GetLayers()) add_layer(*layer, as_polygons, county);
    trap.check(path + ": cannot read it all");
  }
  const Box box = format::box_of(county.geometries.points);
  if (box.empty() || !Box{{-360, 360}, {-90, 90}}.holds(box) || box.x.size() > 20 ||
      box.y.size() > 20) {
    throw UsageError(path, ": --from needs ", as_polygons ? "" : "lines or ",
                     "polygons that span at most 20 degrees, with a CRS or in degrees");
  }
  return county;
}

County generate_county() {
  constexpr std::size_t kPoints = 200000;
  constexpr std::int64_t kSide = 500000;  // Millionths of a degree.
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the set must be repeatable.
  const auto below = [&](std::int64_t limit) {
    return static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(limit));
  };
  County county = County::for_fields(benchmark_fields());
  std::vector<Point> line;
  while (county.geometries.points.size() < kPoints) {
    std::array<std::int64_t, 2> at = {below(kSide) - 80500000, below(kSide) + 36700000};
    std::array<std::int64_t, 2> step = {below(801) - 400, below(801) - 400};
    // Two points, and then each further one with a chance that makes the mean 10.8.
    for (line.clear(); line.size() < 2 || below(98) >= 10;) {
      line.push_back({static_cast<double>(at[0]) / 1e6, static_cast<double>(at[1]) / 1e6});
      for (std::size_t axis = 0; axis < 2; ++axis)
        at[axis] += step[axis] += below(161) - 80 - step[axis] / 32;
    }
    add_line(county, line, some_class(county.size()));
  }
  return county;
}

double points_per_record(const County& county) {
  return static_cast<double>(county.geometries.points.size()) / static_cast<double>(county.size());
}

County with_shorter_lines(const County& county) {
  const auto cut = [&](std::size_t most_segments) {
    County out = County::for_fields(benchmark_fields());
    for (std::size_t record = 0; record < county.size(); ++record) {
      const std::span<const Point> line = county.geometries.points_of_feature(record);
      for (std::size_t first = 0; first + 1 < line.size(); first += most_segments) {
        add_line(out, line.subspan(first, std::min(most_segments + 1, line.size() - first)),
                 county.columns[0].bytes(record));
      }
    }
    return out;
  };
  std::size_t low = 1;
  for (std::size_t high = 1024; low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (points_per_record(cut(middle)) < kPointsPerRecord) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return cut(low);
}

}  // namespace spt
