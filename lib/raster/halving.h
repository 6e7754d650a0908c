// Shrinks one tile to a quarter of a tile of the next overview, with the pixels of GDAL 3.13.
//
// A side of 2n or 2n + 1 pixels becomes one of n. So pixel i covers the pixels 2i and 2i + 1, and
// if the side is odd it is shifted by i / n and covers a part of 2i + 2 as well.
#pragma once

#include <array>
#include <optional>

#include "lib/raster/tile_codec.h"

namespace spt {

struct Halving {
  const TileGrid& from;
  /// The overview's pixels that begin in the tile. They lie in one tile of the overview.
  Window part;
  /// The cells of the tile at [0][0], and of its neighbours to the right and below. Only an average
  /// over an odd side looks at those, and only at their first column or row.
  std::array<std::array<const std::uint8_t*, 2>, 2> tiles;
  std::uint8_t* result;  ///< The first pixel of `part` in the overview's tile, which starts blank.
};

void halve_by_nearest(const Halving& halving);
/// Weighs the cells that are not `nodata` by the area that is covered.
void halve_by_average(const Halving& halving, const TileCodec& codec, std::optional<double> nodata);

}  // namespace spt
