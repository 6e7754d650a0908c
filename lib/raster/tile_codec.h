// Compresses tiles to the zlib streams that TIFF calls DEFLATE, and back.
#pragma once

#include <span>

#include "lib/gdal/pool.h"
#include "lib/raster/tile_grid.h"

namespace spt {

/// A tile is blank if every cell has the bits of the blank cell. It is then packed to no bytes at
/// all, so that it costs neither time nor memory. Any thread may call any method.
class TileCodec {
 public:
  /// `level` is from 1 to 9. `blank_cell` is what GDAL reads where a file has no tile.
  TileCodec(const TileGrid& grid, int level, std::span<const std::uint8_t> blank_cell);

  /// `cells` is a tile or a part of one.
  TileBytes pack(std::span<const std::uint8_t> cells) const;
  /// Restores as many of the first cells as `cells` has room for. `packed` must not be empty.
  void unpack(std::span<const std::uint8_t> packed, std::span<std::uint8_t> cells) const;

  bool is_blank(std::span<const std::uint8_t> cells) const;
  const TileBytes& blank() const { return blank_; }
  /// What stands for a blank tile in a file that is not sparse.
  const TileBytes& compressed_blank() const { return compressed_blank_; }

  /// Lends room for a tile, with any contents.
  std::shared_ptr<TileBytes> borrow_tile() const { return tiles_.borrow(); }

 private:
  struct Workspace;

  int level_;
  TileBytes blank_;
  TileBytes compressed_blank_;
  Pool<TileBytes> tiles_;
  Pool<Workspace> workspaces_;
};

}  // namespace spt
