#include "lib/vector/wkb_reader.h"

#include "driver/geometry_conversion.h"

namespace spt {
namespace {

using format::PartKind;
using format::Shape;

class WkbReader {
 public:
  WkbReader(format::ByteView wkb, format::Geometries& out) : in_(wkb), out_(out) {}

  bool read() {
    type_ = header();
    if (!format::is_geometry_type(type_)) return false;
    const Shape shape = format::shape_of(static_cast<format::GeometryType>(type_));
    if (shape == Shape::none || shape == Shape::collection) return false;
    z_ = format::has_z(static_cast<format::GeometryType>(type_));
    m_ = format::has_m(static_cast<format::GeometryType>(type_));
    if (shape < Shape::multi_point) {
      member(shape);
    } else {
      for (auto left = in_.fixed<std::uint32_t>(); left > 0; --left) {
        if (header() != type_ - 3) return false;
        const std::size_t parts = out_.part_kinds.size();
        member(format::member_of(shape));
        if (out_.part_kinds.size() == parts) out_.end_part(PartKind::empty_polygon);
      }
    }
    out_.end_feature(format::geometry_type(shape, z_, m_));
    return true;
  }

 private:
  std::uint32_t header() { return in_.fixed<std::uint8_t>() == 1 ? in_.fixed<std::uint32_t>() : 0; }

  void points(std::size_t count) {
    const std::size_t stride = 16 + (z_ ? 8U : 0U) + (m_ ? 8U : 0U);
    const format::ByteView bytes = in_.raw(count * stride);
    const std::size_t first = out_.points.size();
    out_.points.resize(first + count);
    if (z_) out_.z.resize(first + count);
    if (m_) out_.m.resize(first + count);
    for (std::size_t i = first, at = 0; at < bytes.size(); ++i, at += stride) {
      out_.points[i] = format::load<Point>(&bytes[at]);
      if (z_) out_.z[i] = format::load<double>(&bytes[at + 16]);
      if (m_) out_.m[i] = format::load<double>(&bytes[at + stride - 8]);
    }
  }

  void member(Shape shape) {
    if (shape == Shape::point) {
      points(1);
      return out_.end_point();
    }
    const std::uint32_t parts = shape == Shape::line ? 1 : in_.fixed<std::uint32_t>();
    for (std::uint32_t part = 0; part < parts; ++part) {
      points(in_.fixed<std::uint32_t>());
      out_.end_part(shape == Shape::line ? PartKind::line
                    : part == 0          ? PartKind::outer_ring
                                         : PartKind::inner_ring);
    }
  }

  format::ByteReader in_;
  format::Geometries& out_;
  std::uint32_t type_ = 0;
  bool z_ = false;
  bool m_ = false;
};

// Returns false, having added nothing, for all but points, lines, polygons and their multiples in
// little-endian ISO form.
bool add_simple_wkb(format::ByteView wkb, format::Geometries& out) {
  bool added = false;
  try {
    added = WkbReader(wkb, out).read();
  } catch (const format::Malformed&) {
    added = false;
  }
  if (added) return true;
  out.part_kinds.resize(out.part_starts.back());
  out.point_starts.resize(out.part_kinds.size() + 1);
  out.points.resize(out.point_starts.back());
  out.z.resize(std::min(out.z.size(), out.points.size()));
  out.m.resize(std::min(out.m.size(), out.points.size()));
  return false;
}

}  // namespace

void add_wkb(format::ByteView wkb, format::Geometries& out, IngestReport& report) {
  OGRGeometry* parsed = nullptr;
  if (!wkb.empty()) {
    if (add_simple_wkb(wkb, out)) return;
    if (OGRGeometryFactory::createFromWkb(wkb.data(), nullptr, &parsed, wkb.size()) != OGRERR_NONE)
      CPLError(CE_Failure, CPLE_AppDefined, "a geometry is not valid well-known binary");
  }
  const std::unique_ptr<OGRGeometry> owner(parsed);
  report.without_geometry += parsed == nullptr ? 1 : 0;
  report.curves += parsed != nullptr && parsed->hasCurveGeometry() != 0 ? 1 : 0;
  driver::add_geometry(parsed, out);
}

}  // namespace spt
