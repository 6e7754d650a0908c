// Walks a band from top to bottom in groups of whole rows, in little memory.
#pragma once

#include <gdal_priv.h>

#include <algorithm>

namespace spt {

struct RowGroup {
  int top;
  int bottom;
  /// No later group needs the blocks so far, so they can leave GDAL's cache.
  bool ends_blocks;

  int rows() const { return bottom - top; }
};

void for_each_row_group(int width, int height, int block_height, const auto& visit) {
  constexpr int kGroupCells = 1 << 19;
  const int most_rows = std::max(1, kGroupCells / width);
  for (int top = 0; top < height;) {
    const int left_in_block = block_height - top % block_height;
    const int rows = most_rows >= block_height ? most_rows / block_height * block_height
                                               : std::min(most_rows, left_in_block);
    const int bottom = top + std::min(rows, height - top);
    visit(RowGroup{top, bottom, bottom % block_height == 0 || bottom == height});
    top = bottom;
  }
}

void for_each_row_group(GDALRasterBand& band, const auto& visit) {
  int block_width = 0;
  int block_height = 0;
  band.GetBlockSize(&block_width, &block_height);
  for_each_row_group(band.GetXSize(), band.GetYSize(), block_height, visit);
}

}  // namespace spt
