// Walks a band from top to bottom in strips of whole rows, in little memory.
#pragma once

#include <gdal_priv.h>

#include <algorithm>

namespace spt::apps {

struct Strip {
  int top;
  int bottom;
  /// No later strip needs the blocks so far, so they can leave GDAL's cache.
  bool ends_blocks;

  int rows() const { return bottom - top; }
};

template <typename Visit>
void for_each_strip(GDALRasterBand& band, Visit visit) {
  constexpr int kStripCells = 1 << 19;
  int block_width = 0;
  int block_height = 0;
  band.GetBlockSize(&block_width, &block_height);
  const int most_rows = std::max(1, kStripCells / band.GetXSize());
  const int height = band.GetYSize();
  for (int top = 0; top < height;) {
    const int left_in_block = block_height - top % block_height;
    const int rows = most_rows >= block_height ? most_rows / block_height * block_height
                                               : std::min(most_rows, left_in_block);
    const int bottom = top + std::min(rows, height - top);
    visit(Strip{top, bottom, bottom % block_height == 0 || bottom == height});
    top = bottom;
  }
}

}  // namespace spt::apps
