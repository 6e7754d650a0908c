// Burns a window of any size in tiles that fit the working memory. While one tile is being written,
// the next is drawn.
#pragma once

#include "core/burn/burner.h"
#include "lib/burn/values.h"

namespace spt::apps {

struct TileWork {
  burn::Window window;  ///< Of the full grid.
  /// The pixel of the full grid that is the output's top left.
  int origin_x = 0;
  int origin_y = 0;
  burn::PixelLayout layout;
  int canvas_bands = 1;
  std::vector<OutputBand> bands;
  std::size_t memory_bytes = 0;
  unsigned threads = 1;
};

struct TileReport {
  std::uint64_t tiles = 0;
  bool reached_any_pixel = false;
  bool reached_limit_of_type = false;  ///< In a band that may overflow.
  double write_seconds = 0;            ///< Wall-clock, and only what did not overlap with drawing.
};

TileReport burn_tiles(burn::Burner& burner, const TileWork& work, RasterOutput& output,
                      const Progress& progress);

}  // namespace spt::apps
