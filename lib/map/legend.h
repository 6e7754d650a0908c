// The legend of a picture.
#pragma once

#include "lib/map/map_data.h"
#include "lib/map/pixmap.h"

namespace spt {

/// What the ramp of a map shows, in words.
struct RampLabels {
  std::string title;
  std::string low;
  std::string high;

  static RampLabels of(const MapData& data);
};

/// A panel at the lower left of `picture`, to lay over it. Throws UsageError without a font.
Pixmap draw_legend(const MapData& data, const Window& picture);

}  // namespace spt
