// The features of one block as flat arrays, with no object for each feature.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/common/box.h"
#include "core/format/column.h"

namespace spt::format {

enum class PartKind : std::uint8_t {
  point = 0,  ///< Of one point, or of none if empty.
  line = 1,
  outer_ring = 2,  ///< Starts a polygon.
  inner_ring = 3,
  empty_polygon = 4,  ///< A member polygon that has no ring.
};

/// The kind's bit in a set of kinds, such as Layer::part_kinds.
constexpr unsigned bit_of(PartKind kind) {
  return 1U << static_cast<unsigned>(kind);
}

/// A feature is a run of parts, and a part is a run of points.
struct Geometries {
  std::vector<GeometryType> types;
  std::vector<std::uint32_t> part_starts = {0};  ///< For each feature, and one past the end.
  std::vector<PartKind> part_kinds;
  std::vector<std::uint32_t> point_starts = {0};  ///< For each part, and one past the end.
  std::vector<Point> points;
  /// Empty if no feature has them; otherwise one for each point, and zero where a feature has none.
  std::vector<double> z;
  std::vector<double> m;

  std::size_t size() const { return types.size(); }
  std::span<const Point> points_of_feature(std::size_t feature) const {
    const std::uint32_t first = point_starts[part_starts[feature]];
    return std::span(points).subspan(first, point_starts[part_starts[feature + 1]] - first);
  }

  /// Closes a part over the points added since the last one.
  void end_part(PartKind kind);
  /// Closes a part over the one point that was just added. If it is NaN in x and y, as well-known
  /// binary and GeoArrow write an empty point, it is taken back first.
  void end_point();
  /// Closes a feature over the parts added since the last one.
  void end_feature(GeometryType type);
  /// Adds a feature of one point, or without a geometry if a coordinate is NaN. Returns which.
  bool add_position(Point point);
  void add_feature_of(const Geometries& source, std::size_t feature);
};

/// The box of the points whose x and y are both finite.
Box box_of(std::span<const Point> points);

struct Features {
  Geometries geometries;
  std::vector<std::int64_t> ids;  ///< Empty to have the writer number them.
  std::vector<Column> columns;

  /// Empty, with a column for each field.
  static Features for_fields(std::span<const Field> fields);

  std::size_t size() const { return geometries.size(); }
  std::size_t memory_size() const;
  void add_feature_of(const Features& source, std::size_t feature);
};

inline constexpr std::uint32_t kMaxBlockFeatures = 65536;
inline constexpr std::uint32_t kMaxBlockPoints = 0x7FFFFFFF;
/// Bounds what a reader allocates for parts that take no bytes on disk.
inline constexpr std::uint32_t kMaxEmptyParts = 1 << 20;

/// When a writer closes a block. It does so between features, so one large feature can exceed
/// these.
struct BlockLimits {
  std::uint32_t points = 32768;
  std::uint32_t features = 8192;
  std::size_t bytes = std::size_t{16} << 20;

  bool reached_by(const Features& block) const;
};

}  // namespace spt::format
