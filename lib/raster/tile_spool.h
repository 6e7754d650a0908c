// Keeps compressed tiles in a work file until their places in a COG are known.
#pragma once

#include <span>
#include <string>

#include "lib/raster/tile_grid.h"

namespace spt {

struct SpooledTile {
  std::uint64_t offset = 0;
  std::uint32_t size = 0;  ///< Zero for a blank tile.
};

/// The full image or one overview.
struct SpooledImage {
  TileGrid grid;
  std::vector<SpooledTile> tiles = std::vector<SpooledTile>(grid.count());
};

class TileSpool {
 public:
  /// `path` is local. `name` is the output's, for messages.
  TileSpool(const std::string& path, std::string name);
  TileSpool(const TileSpool&) = delete;
  TileSpool& operator=(const TileSpool&) = delete;
  ~TileSpool();

  SpooledTile append(std::span<const std::uint8_t> compressed);
  void flush();
  /// Any thread may read what has been flushed, even while another appends.
  std::vector<TileBytes> read(std::span<const SpooledTile> tiles) const;

 private:
  std::string name_;
  int descriptor_;
  std::uint64_t flushed_ = 0;
  TileBytes tail_;  ///< What has been appended since the last flush.
};

}  // namespace spt
