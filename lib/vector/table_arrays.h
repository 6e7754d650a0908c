// Geometries and values as the Python package lays them out: in arrays that shapely and NumPy give
// without a loop. python/gdal_spt/_table.py mirrors these structs, and has checked every size.
#pragma once

#include <cstdint>

#include "core/format/features.h"
#include "lib/vector/ingest_report.h"

namespace spt {

/// The geometries at one depth. The features are the first level, and their members the second.
struct GeometryLevel {
  const std::int32_t* types;   ///< As GEOS numbers them, and -1 for a missing geometry.
  const std::int32_t* points;  ///< Read only for a geometry without `members`.
  /// The members of a collection, which follow each other in the next level, or the rings of a
  /// polygon. A polygon of one ring may have 0 here.
  const std::int32_t* members;
  const std::int32_t* ring_points;  ///< For each ring that `members` counts.
};

struct GeometryArrays {
  std::int64_t level_count;  ///< Zero if each row is one point.
  const GeometryLevel* levels;
  /// For each feature, 1 if it has Z plus 2 if it has M. Null if all have what the arrays have.
  const std::uint8_t* dimensions;
  const double* x;
  const double* y;
  const double* z;  ///< These two may be null.
  const double* m;
  std::int64_t step;  ///< From one point to the next, in doubles.
};

struct ValueArray {
  const char* name;
  std::int32_t type;            ///< A format::FieldType: a number, text or a date and time.
  std::int32_t subtype;         ///< OGR's for a number. For a time, 1 if it is in UTC.
  const std::uint8_t* is_null;  ///< Null if no row is.
  /// For each row an int64, a double, the number of a text, or microseconds from 1970.
  const std::int64_t* words;
  const std::int64_t* text_starts;  ///< Into `texts`, and one past the end.
  const char* texts;

  format::Field field() const;
  void add(std::int64_t row, format::Column& out) const;
};

/// Goes through the features of GeometryArrays, in order.
class GeometryCursor {
 public:
  explicit GeometryCursor(const GeometryArrays& arrays)
      : arrays_(arrays), places_(arrays.level_count) {}

  void add_next(format::Geometries& out, IngestReport& report);

 private:
  struct Place {
    std::int64_t geometry = 0;
    std::int64_t ring = 0;
  };

  format::Shape add_geometry(std::size_t depth, format::Geometries& out);
  void add_points(std::size_t count, format::Geometries& out);

  const GeometryArrays& arrays_;
  std::vector<Place> places_;  ///< The next of each level.
  std::int64_t point_ = 0;
  bool has_z_ = false;  ///< Of the present feature.
  bool has_m_ = false;
};

}  // namespace spt
