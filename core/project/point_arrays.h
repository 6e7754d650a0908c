#pragma once

#include <cstddef>

#include "core/common/box.h"

namespace spt::project {

/// Coordinates, and where their images go. An output may be its own input.
struct PointArrays {
  std::size_t count;
  const double* x;
  const double* y;
  double* out_x;
  double* out_y;

  /// At most `most` points, from `first` on.
  PointArrays part(std::size_t first, std::size_t most) const {
    return {std::min(most, count - first), x + first, y + first, out_x + first, out_y + first};
  }
};

}  // namespace spt::project
