#include "core/format/features.h"

#include "core/common/error.h"

namespace spt::format {
namespace {

void append_range(std::vector<double>& out, std::size_t at, const std::vector<double>& source,
                  std::uint32_t first, std::uint32_t end) {
  out.resize(at);
  out.insert(out.end(), source.begin() + first, source.begin() + end);
}

}  // namespace

void Geometries::end_part(PartKind kind) {
  if (points.size() > kMaxBlockPoints) {
    throw UnnamedError("A feature has more than ", kMaxBlockPoints, " points. Split it");
  }
  part_kinds.push_back(kind);
  point_starts.push_back(static_cast<std::uint32_t>(points.size()));
}

void Geometries::end_point() {
  if (std::isnan(points.back().x) && std::isnan(points.back().y)) points.pop_back();
  end_part(PartKind::point);
}

bool Geometries::add_position(Point point) {
  const bool is_there = !std::isnan(point.x) && !std::isnan(point.y);
  if (is_there) {
    points.push_back(point);
    end_part(PartKind::point);
  }
  end_feature(geometry_type(is_there ? Shape::point : Shape::none));
  return is_there;
}

void Geometries::end_feature(GeometryType type) {
  types.push_back(type);
  part_starts.push_back(static_cast<std::uint32_t>(part_kinds.size()));
  if (!z.empty()) z.resize(points.size());
  if (!m.empty()) m.resize(points.size());
}

void Geometries::add_feature_of(const Geometries& source, std::size_t feature) {
  const GeometryType type = source.types[feature];
  for (auto part = source.part_starts[feature]; part < source.part_starts[feature + 1]; ++part) {
    const std::uint32_t first = source.point_starts[part];
    const std::uint32_t end = source.point_starts[part + 1];
    if (has_z(type) && end > first) append_range(z, points.size(), source.z, first, end);
    if (has_m(type) && end > first) append_range(m, points.size(), source.m, first, end);
    points.insert(points.end(), source.points.begin() + first, source.points.begin() + end);
    end_part(source.part_kinds[part]);
  }
  end_feature(type);
}

Box box_of(std::span<const Point> points) {
  Box box;
  for (const Point point : points) {
    if (is_finite(point)) box.add(point);
  }
  return box;
}

Features Features::for_fields(std::span<const Field> fields) {
  Features features;
  for (const Field& field : fields) features.columns.push_back(Column::of_nulls(field.type, 0));
  return features;
}

std::size_t Features::memory_size() const {
  std::size_t bytes = geometries.points.size() * sizeof(Point) + geometries.part_kinds.size() * 5 +
                      (geometries.z.size() + geometries.m.size() + ids.size() + size()) * 8;
  for (const Column& column : columns) bytes += column.memory_size();
  return bytes;
}

void Features::add_feature_of(const Features& source, std::size_t feature) {
  geometries.add_feature_of(source.geometries, feature);
  if (!source.ids.empty()) ids.push_back(source.ids[feature]);
  for (std::size_t i = 0; i < columns.size(); ++i)
    columns[i].add_row_of(source.columns[i], feature);
}

bool BlockLimits::reached_by(const Features& block) const {
  const Geometries& geometries = block.geometries;
  return std::max(geometries.points.size(), geometries.part_kinds.size()) >= points ||
         block.size() >= features || block.memory_size() >= bytes;
}

}  // namespace spt::format
