#include "lib/vector/table_arrays.h"

#include <array>

#include "lib/vector/arrow_values.h"

namespace spt {

using format::FieldType;
using format::PartKind;
using format::Shape;

format::Field ValueArray::field() const {
  format::Field field;
  field.name = name;
  field.type = static_cast<FieldType>(type);
  field.subtype = is_number(field.type) ? subtype : 0;
  return field;
}

void ValueArray::add(std::int64_t row, format::Column& out) const {
  constexpr std::int64_t kMicroseconds = 1'000'000;
  if (is_null != nullptr && is_null[row] != 0) return out.add_missing(format::Presence::null);
  const std::int64_t word = words[row];
  if (is_number(out.type)) return out.add_integer(word);
  if (out.type == FieldType::datetime) return add_timestamp(word, kMicroseconds, subtype != 0, out);
  out.add_bytes({texts + text_starts[word], texts + text_starts[word + 1]});
}

void GeometryCursor::add_points(std::size_t count, format::Geometries& out) {
  const std::size_t first = out.points.size();
  const std::int64_t step = arrays_.step;
  const std::int64_t start = std::exchange(point_, point_ + count) * step;
  out.points.resize(first + count);
  for (std::size_t i = 0; i < count; ++i)
    out.points[first + i] = {arrays_.x[start + i * step], arrays_.y[start + i * step]};
  const auto add_ordinates = [&](const double* values, std::vector<double>& list) {
    list.resize(first + count);
    for (std::size_t i = 0; i < count; ++i) list[first + i] = values[start + i * step];
  };
  if (has_z_) add_ordinates(arrays_.z, out.z);
  if (has_m_) add_ordinates(arrays_.m, out.m);
}

Shape GeometryCursor::add_geometry(std::size_t depth, format::Geometries& out) {
  // By GEOS's number plus one. A ring on its own is a line.
  constexpr std::array kShapes = {Shape::none,       Shape::point,         Shape::line,
                                  Shape::line,       Shape::polygon,       Shape::multi_point,
                                  Shape::multi_line, Shape::multi_polygon, Shape::collection};
  const GeometryLevel& level = arrays_.levels[depth];
  Place& place = places_[depth];
  const std::int64_t at = place.geometry++;
  const Shape shape = kShapes.at(level.types[at] + 1);
  const std::int32_t members = level.members[at];
  if (shape >= Shape::multi_point) {
    for (std::int32_t i = 0; i < members; ++i) add_geometry(depth + 1, out);
  } else if (members > 0) {
    for (std::int32_t i = 0; i < members; ++i) {
      add_points(level.ring_points[place.ring++], out);
      out.end_part(i == 0 ? PartKind::outer_ring : PartKind::inner_ring);
    }
  } else if (shape == Shape::polygon && level.points[at] == 0) {
    if (depth > 0) out.end_part(PartKind::empty_polygon);
  } else if (shape != Shape::none) {
    add_points(level.points[at], out);
    if (shape == Shape::point && level.points[at] > 0) {
      out.end_point();
    } else {
      out.end_part(shape == Shape::point  ? PartKind::point
                   : shape == Shape::line ? PartKind::line
                                          : PartKind::outer_ring);
    }
  }
  return shape;
}

void GeometryCursor::add_next(format::Geometries& out, IngestReport& report) {
  has_z_ = arrays_.z != nullptr;
  has_m_ = arrays_.m != nullptr;
  Shape shape = Shape::point;
  if (arrays_.level_count == 0) {
    const std::int64_t at = point_++ * arrays_.step;
    const bool is_there = out.add_position({arrays_.x[at], arrays_.y[at]});
    report.without_geometry += is_there ? 0 : 1;
    if (!is_there || !has_z_) return;
    out.z.resize(out.points.size());
    out.z.back() = arrays_.z[at];
    out.types.back() = format::geometry_type(shape, true);
    return;
  }
  if (arrays_.dimensions != nullptr) {
    const std::uint8_t dimensions = arrays_.dimensions[places_[0].geometry];
    has_z_ = (dimensions & 1) != 0;
    has_m_ = (dimensions & 2) != 0;
  }
  shape = add_geometry(0, out);
  report.without_geometry += shape == Shape::none ? 1 : 0;
  out.end_feature(shape == Shape::none ? 0 : format::geometry_type(shape, has_z_, has_m_));
}

}  // namespace spt
