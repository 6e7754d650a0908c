// How a TIFF image is cut into tiles. In the writer's files a tile is always TIFF's: one raster
// block of one band, or of all bands if they are interleaved by pixel.
#pragma once

#include <gdal.h>

#include <algorithm>
#include <vector>

#include "core/common/window.h"

namespace spt {

using TileBytes = std::vector<std::uint8_t>;

struct TileGrid {
  int width;  ///< Of the image, in pixels.
  int height;
  int tile_width;  ///< A multiple of 16, as TIFF requires.
  int tile_height;
  int planes;   ///< The number of bands if each has tiles of its own, and otherwise 1.
  int samples;  ///< The number of bands in a tile.
  GDALDataType type;

  int across() const { return (width - 1) / tile_width + 1; }
  int down() const { return (height - 1) / tile_height + 1; }
  std::size_t count() const { return index(planes, 0, 0); }
  /// The tile's number in the file.
  std::size_t index(int plane, int row, int column) const {
    return (static_cast<std::size_t>(plane) * down() + row) * across() + column;
  }
  /// The pixels of a tile that lie in the image.
  Window window(std::size_t tile) const {
    const int left = static_cast<int>(tile % across()) * tile_width;
    const int top = static_cast<int>(tile / across() % down()) * tile_height;
    return {left, top, left + std::min(tile_width, width - left),
            top + std::min(tile_height, height - top)};
  }

  std::size_t cell_bytes() const { return GDALGetDataTypeSizeBytes(type); }
  std::size_t pixel_bytes() const { return cell_bytes() * samples; }
  std::size_t row_bytes() const { return pixel_bytes() * tile_width; }
  std::size_t tile_bytes() const { return row_bytes() * tile_height; }

  /// The next overview. Its sides are rounded down, as by GDAL's COG driver.
  TileGrid halved() const {
    TileGrid half = *this;
    half.width /= 2;
    half.height /= 2;
    return half;
  }
};

}  // namespace spt
