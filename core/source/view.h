// The pixels that a job draws, as the judge of whether a fault of the data shows in them.
#pragma once

#include "core/common/window.h"
#include "core/source/path.h"

namespace spt::source {

struct View {
  Affine to_pixel;
  Box window;

  /// Whether a part that jumps the antimeridian, with this box on the map, spoils any pixel.
  bool shows_jump_in(const Box& map) const;
  /// Whether a part looks different whole and in pieces. All are on the map.
  bool shows_difference(const Path& whole, const std::vector<Path>& pieces, bool is_ring) const;
};

}  // namespace spt::source
