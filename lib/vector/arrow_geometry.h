// The geometries of an Arrow table: well-known binary, GeoArrow's nested lists, or two columns of
// coordinates.
#pragma once

#include <optional>

#include "core/format/features.h"
#include "lib/vector/arrow_stream.h"
#include "lib/vector/ingest_report.h"

namespace spt {

class ArrowGeometry {
 public:
  /// Reads child `column` of `table`. Lists alone do not tell a line from a multipoint, or a
  /// polygon from several lines, so they need their `shape`. Nothing if the column has another
  /// layout.
  static std::optional<ArrowGeometry> of(const ArrowSchema& table, int column, format::Shape shape);
  /// Points, from two children whose fields are numbers. A null or a NaN makes no geometry.
  static ArrowGeometry of_coordinates(int x, int y);

  /// The children of the table that it reads.
  const std::vector<int>& columns() const { return columns_; }
  /// About the number of points in rows `first` to `end` - 1, of which there is one at least.
  std::int64_t points_in(const ArrowView& batch, std::int64_t first, std::int64_t end) const;
  /// Throws UnnamedError for wrong offsets, and reports bad well-known binary to GDAL.
  void add(const ArrowView& batch, std::int64_t row, format::Geometries& out,
           IngestReport& report) const;

 private:
  enum class Layout { wkb, lists, coordinates };

  ArrowGeometry(Layout layout, std::vector<int> columns)
      : layout_(layout), columns_(std::move(columns)) {}
  bool read_dimensions(const ArrowSchema& coordinates);
  void add_points(const ArrowView& points, std::int64_t first, std::int64_t end,
                  format::Geometries& out) const;
  void add_member(format::Shape shape, const ArrowView& values, std::int64_t row,
                  format::Geometries& out) const;

  Layout layout_;
  std::vector<int> columns_;
  format::Shape shape_ = format::Shape::none;
  int depth_ = 0;  ///< The number of lists around the points.
  bool is_interleaved_ = false;
  bool has_z_ = false;
  bool has_m_ = false;
};

}  // namespace spt
