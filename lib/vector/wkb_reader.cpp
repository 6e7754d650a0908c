#include "lib/vector/wkb_reader.h"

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
        member(static_cast<Shape>(static_cast<int>(shape) - 3));
      }
    }
    out_.end_feature(format::geometry_type(shape, z_));
    return true;
  }

 private:
  std::uint32_t header() { return in_.fixed<std::uint8_t>() == 1 ? in_.fixed<std::uint32_t>() : 0; }

  void points(std::size_t count) {
    const std::size_t stride = 16 + (z_ ? 8U : 0U) + (m_ ? 8U : 0U);
    const format::ByteView bytes = in_.raw(count * stride);
    if (z_) out_.z.resize(out_.points.size());
    for (std::size_t at = 0; at < bytes.size(); at += stride) {
      out_.points.push_back(format::load<Point>(&bytes[at]));
      if (z_) out_.z.push_back(format::load<double>(&bytes[at + 16]));
    }
  }

  void member(Shape shape) {
    if (shape == Shape::point) {
      points(1);
      if (std::isnan(out_.points.back().x) && std::isnan(out_.points.back().y))
        out_.points.pop_back();
      return out_.end_part(PartKind::point);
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

}  // namespace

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
  return false;
}

}  // namespace spt
