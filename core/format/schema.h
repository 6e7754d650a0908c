// What a layer says about itself, apart from its features. Codes are OGR's, so that the driver
// needs no tables, but nothing here depends on GDAL.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spt::format {

enum class FieldType : std::uint8_t {
  integer = 0,
  integer_list = 1,
  real = 2,
  real_list = 3,
  text = 4,
  text_list = 5,
  binary = 8,
  date = 9,
  time = 10,
  datetime = 11,
  integer64 = 12,
  integer64_list = 13,
};

bool is_field_type(unsigned code);

inline bool is_integer(FieldType type) {
  return type == FieldType::integer || type == FieldType::integer64;
}

inline bool is_number(FieldType type) {
  return is_integer(type) || type == FieldType::real;
}

struct Field {
  std::string name;
  FieldType type = FieldType::text;
  std::uint8_t subtype = 0;
  std::uint32_t width = 0;
  std::uint32_t precision = 0;
  std::uint8_t time_zone = 0;
  bool nullable = true;
  bool unique = false;
  std::string alias;
  std::string comment;
  std::string default_value;

  // Kept by the writer, from the values it has seen.
  bool has_unset = false;
  bool has_wide_integers = false;  ///< Some integer is too large for a double to hold exactly.
};

/// The features' ids, as if they were a field.
inline const Field& id_field() {
  static const Field field = [] {
    Field ids;
    ids.name = "FID";
    ids.type = FieldType::integer64;
    return ids;
  }();
  return field;
}

struct Crs {
  std::string wkt;  ///< Empty when the layer has no CRS.
  std::vector<int> axis_mapping;
  double epoch = 0;
};

/// Domain name to its items, each "KEY=VALUE" or, in an XML or JSON domain, one document.
using Metadata = std::map<std::string, std::vector<std::string>>;

/// An ISO WKB type code: 1 to 7, plus 1000 for Z, 2000 for M or 3000 for both.
/// Zero is a null geometry for a feature, and any type for a layer.
using GeometryType = std::uint16_t;
inline constexpr GeometryType kNoGeometryColumn = 100;

enum class Shape : std::uint8_t {
  none = 0,
  point,
  line,
  polygon,
  multi_point,
  multi_line,
  multi_polygon,
  collection,
};

inline Shape shape_of(GeometryType type) {
  return static_cast<Shape>(type % 1000);
}
/// For multi_point, multi_line and multi_polygon.
inline Shape member_of(Shape multiple) {
  return static_cast<Shape>(static_cast<int>(multiple) - 3);
}
inline bool has_z(GeometryType type) {
  return (type / 1000 & 1) != 0;
}
inline bool has_m(GeometryType type) {
  return (type / 1000 & 2) != 0;
}
inline GeometryType geometry_type(Shape shape, bool z = false, bool m = false) {
  return static_cast<GeometryType>(static_cast<int>(shape) + (z ? 1000 : 0) + (m ? 2000 : 0));
}
inline bool is_geometry_type(std::uint64_t code) {
  return code < 4000 && code % 1000 <= static_cast<unsigned>(Shape::collection);
}

struct Schema {
  std::string name;
  GeometryType geometry_type = 0;
  std::string geometry_column;
  bool geometry_nullable = true;
  std::string id_column;
  Crs crs;
  std::vector<Field> fields;
  Metadata metadata;
  /// Its writers have checked every text value. Otherwise the text may or may not be UTF-8.
  bool text_is_utf8 = false;

  /// Prefers the exact spelling, then ignores ASCII case as OGR does.
  std::optional<std::size_t> find_field(std::string_view field_name) const;
};

/// Changes `field` so that it also holds every value of `other` without loss.
void widen(Field& field, const Field& other);

/// The narrowest layer type that covers both.
GeometryType unite(GeometryType a, GeometryType b);

}  // namespace spt::format
