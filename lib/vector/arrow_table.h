// Finds the geometries of a caller's Arrow table, and their CRS, by the conventions of GeoArrow and
// GeoParquet.
#pragma once

#include "lib/vector/arrow_geometry.h"

namespace spt {

struct TableGeometry {
  ArrowGeometry geometry;
  std::string crs;  ///< Empty if the table gives none.
};

/// With `x` and `y`, the rows are points in those columns. Throws UnnamedError if there are no
/// geometries that can be read, or if several columns might be meant.
TableGeometry find_geometry(const ArrowSchema& table, const char* x, const char* y);

}  // namespace spt
