#include "lib/vector/arrow_geometry.h"

#include "lib/vector/arrow_values.h"
#include "lib/vector/wkb_reader.h"

namespace spt {

using format::PartKind;
using format::Shape;

std::optional<ArrowGeometry> ArrowGeometry::of(const ArrowSchema& table, int column, Shape shape) {
  constexpr std::array kDepthOfShape = {-1, 0, 1, 2, 1, 2, 3, -1};
  const ArrowSchema* type = table.children[column];
  const std::string_view format = type->format;
  if (format == "z" || format == "Z" || format == "vz") return {{Layout::wkb, {column}}};
  ArrowGeometry lists(Layout::lists, {column});
  lists.shape_ = shape;
  for (; is_list(*type); type = type->children[0]) ++lists.depth_;
  if (lists.depth_ != kDepthOfShape.at(static_cast<std::size_t>(shape)) ||
      !lists.read_dimensions(*type))
    return std::nullopt;
  return lists;
}

ArrowGeometry ArrowGeometry::of_coordinates(int x, int y) {
  return {Layout::coordinates, {x, y}};
}

// A point is a struct of x, y and perhaps z and m, or a list of fixed size that is named for them.
bool ArrowGeometry::read_dimensions(const ArrowSchema& coordinates) {
  const std::string_view format = coordinates.format;
  std::string names;
  for (const ArrowSchema* child : std::span(coordinates.children, coordinates.n_children)) {
    if (std::string_view(child->format) != "g") return false;
    names += child->name != nullptr ? child->name : "";
  }
  is_interleaved_ = format != "+s";
  if (is_interleaved_) {
    names = format == "+w:2"   ? "xy"
            : format == "+w:3" ? names == "xym" ? names : "xyz"
            : format == "+w:4" ? "xyzm"
                               : "";
  }
  has_z_ = names == "xyz" || names == "xyzm";
  has_m_ = names == "xym" || names == "xyzm";
  return (names == "xy" || has_z_ || has_m_) &&
         (is_interleaved_ || std::ssize(names) == coordinates.n_children);
}

std::int64_t ArrowGeometry::points_in(const ArrowView& batch, std::int64_t first,
                                      std::int64_t end) const {
  if (layout_ == Layout::coordinates) return end - first;
  ArrowView values = batch.child(columns_[0]);
  first = batch.place_of(first);
  end = batch.place_of(end);
  if (layout_ == Layout::wkb) {
    std::size_t bytes = 0;
    for (std::int64_t row = first; row < end; ++row)
      bytes += values.is_null(row) ? 0 : values.bytes(row).size();
    return static_cast<std::int64_t>(bytes / sizeof(Point));
  }
  for (int list = 0; list < depth_ && first < end; ++list, values = values.child(0))
    std::tie(first, end) = std::pair(values.items(first).first, values.items(end - 1).second);
  return std::max<std::int64_t>(end - first, 0);
}

void ArrowGeometry::add_points(const ArrowView& points, std::int64_t first, std::int64_t end,
                               format::Geometries& out) const {
  if (first == end) return;
  const std::size_t start = out.points.size();
  const std::int64_t count = end - first;
  const std::int64_t step = is_interleaved_ ? 2 + int{has_z_} + int{has_m_} : 1;
  if (is_interleaved_) points.items(end - 1);  // It throws if the last point is not all there.
  int dimension = 0;
  const auto read = [&](auto store) {
    const ArrowView values = points.child(is_interleaved_ ? 0 : dimension);
    const std::int64_t row = points.place_of(first) * step + (is_interleaved_ ? dimension : 0);
    for (std::int64_t i = 0; i < count; ++i) store(start + i, values.get<double>(row + i * step));
    ++dimension;
  };
  out.points.resize(start + count);
  read([&](std::size_t at, double x) { out.points[at].x = x; });
  read([&](std::size_t at, double y) { out.points[at].y = y; });
  for (const auto& [has, ordinates] : {std::pair(has_z_, &out.z), std::pair(has_m_, &out.m)}) {
    if (!has) continue;
    ordinates->resize(start + count);
    read([list = ordinates](std::size_t at, double value) { (*list)[at] = value; });
  }
}

void ArrowGeometry::add_member(Shape shape, const ArrowView& values, std::int64_t row,
                               format::Geometries& out) const {
  if (shape == Shape::point) {
    add_points(values, row, row + 1, out);
    return out.end_point();
  }
  const auto [first, end] = values.items(row);
  const ArrowView items = values.child(0);
  if (shape == Shape::line) {
    add_points(items, first, end, out);
    return out.end_part(PartKind::line);
  }
  for (std::int64_t item = first; item < end; ++item) {
    if (shape != Shape::polygon) {
      add_member(format::member_of(shape), items, item, out);
      continue;
    }
    const auto [first_point, end_point] = items.items(item);
    add_points(items.child(0), first_point, end_point, out);
    out.end_part(item == first ? PartKind::outer_ring : PartKind::inner_ring);
  }
  if (shape == Shape::polygon && shape_ != shape && first == end)
    out.end_part(PartKind::empty_polygon);
}

void ArrowGeometry::add(const ArrowView& batch, std::int64_t row, format::Geometries& out,
                        IngestReport& report) const {
  const ArrowView values = batch.child(columns_[0]);
  row = batch.place_of(row);
  if (layout_ == Layout::coordinates) {
    const Point point = {number_at(values, row), number_at(batch.child(columns_[1]), row)};
    report.without_geometry += out.add_position(point) ? 0 : 1;
  } else if (layout_ == Layout::wkb || values.is_null(row)) {
    add_wkb(values.is_null(row) ? format::ByteView() : values.bytes(row), out, report);
  } else {
    add_member(shape_, values, row, out);
    out.end_feature(format::geometry_type(shape_, has_z_, has_m_));
  }
}

}  // namespace spt
