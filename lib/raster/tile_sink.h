// A sink that compresses the tiles of a new GeoTIFF or COG itself, on many threads.
#pragma once

#include <map>
#include <mutex>

#include "lib/raster/sink.h"
#include "lib/raster/tile_file.h"

namespace spt {

/// Each cell may be written once. Cells that are one whole raster block are compressed by encode().
/// Any others are cut into pieces, which wait for the rest of their tiles. Tiles reach the file in
/// the order in which the Stores complete them.
class TileSink final : public RasterSink {
 public:
  /// `header` is the data set of the target, which this closes.
  TileSink(GDALDatasetUniquePtr header, TileTarget target);

  const SinkLayout& layout() const override { return layout_; }
  void read(const Cells& cells) override;
  Store encode(const Cells& cells) override;
  void release() override;

  /// Completes the file, unless that is done. Cells that were never written are blank.
  void close(const Progress& progress);

 private:
  using Bands = std::span<const Cells::Band>;

  /// A rectangle of one band.
  struct Piece {
    std::size_t tile;
    int sample;
    Window window;
    TileBytes bytes;  ///< Empty if it is blank.
    bool is_packed = false;
  };
  struct PartialTile {
    std::size_t cells = 0;  ///< How many have been written.
    std::vector<Piece> pieces;
  };

  std::size_t tile_at(const Cells::Band& band, int x, int y) const;
  TileBytes pack_whole(const Cells& cells, Bands bands) const;
  std::vector<Piece> cut(const Cells& cells) const;
  void add(Piece piece);
  TileBytes pack_pieces(std::vector<Piece>& pieces) const;
  void put_ready_tiles();

  TileTarget target_;
  const TileGrid& grid_ = target_.options.grid;
  SinkLayout layout_;
  TileCodec codec_;
  std::unique_ptr<TileFile> file_;
  std::size_t batch_size_;  ///< How many ready tiles are compressed at once.

  std::mutex mutex_;  ///< For the file and all that follows.
  std::map<std::size_t, PartialTile> partial_;
  std::vector<std::size_t> touched_;       ///< The tiles that have got pieces since release().
  std::vector<std::vector<Piece>> ready_;  ///< The pieces of complete tiles; none is empty.
};

}  // namespace spt
