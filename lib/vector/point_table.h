// A table without geometries whose columns have the usual names of longitude and latitude is a
// layer of points.
#pragma once

#include <ogrsf_frmts.h>

#include <optional>

#include "core/common/box.h"

namespace spt {

struct PointColumns {
  int longitude;
  int latitude;
  bool in_degrees = true;  ///< Otherwise the user has given a CRS, and any number may be right.

  /// Nothing for a layer with geometries, or without both columns. Throws UsageError if two
  /// columns could be the same coordinate. `subject` names the layer in that message.
  static std::optional<PointColumns> of(OGRLayer& layer, const std::string& subject);

  /// Nothing if a cell is empty, is no number, or lies off the globe.
  std::optional<Point> position_of(const OGRFeature& row) const;
  /// Tells the user what has been taken for the coordinates.
  std::string notice(OGRLayer& layer, const std::string& subject) const;
};

/// Only then are its tables taken for points unasked. Beside geometries, they are attributes.
bool holds_only_tables(GDALDataset& dataset);

}  // namespace spt
