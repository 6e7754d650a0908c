// How a job that measures polygons gets valid ones. The functions come from above core/, which does
// not know GEOS. Any thread may call them.
#pragma once

#include <functional>

#include "core/format/features.h"

namespace spt::source {

struct Repairs {
  /// Adds the feature to `out` as valid polygons. Those cover what an odd number of a polygon's
  /// rings enclose, in any of its polygons. A feature that covers nothing is added as it is.
  std::function<void(const format::Geometries&, std::size_t feature, format::Geometries& out)>
      repair;
  /// If set, it is asked of every feature that has rings.
  std::function<bool(const format::Geometries&, std::size_t feature)> is_valid{};
};

}  // namespace spt::source
