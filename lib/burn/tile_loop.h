// Burns a window of any size in tiles that fit the working memory.
#pragma once

#include "core/burn/burner.h"
#include "lib/burn/values.h"

namespace spt {

struct TileWork {
  Window window;  ///< The part of the full grid to burn.
  /// The pixel of the full grid that is the sink's top left.
  int origin_x = 0;
  int origin_y = 0;
  burn::PixelLayout layout{};
  int canvas_bands = 1;
  std::vector<OutputBand> bands;
  std::size_t memory_bytes = 0;
  unsigned threads = 1;
  std::shared_ptr<format::Storage> scratch;  ///< For the runs that do not fit in memory.
};

struct TileReport {
  std::uint64_t tiles = 0;
  bool reached_any_pixel = false;
  burn::Findings findings;
  double write_seconds = 0;  ///< Wall-clock, and only what did not overlap with drawing.
};

TileReport burn_tiles(burn::Burner& burner, const source::BlockIndex& index, const TileWork& work,
                      RasterSink& sink, const Progress& progress);

}  // namespace spt
