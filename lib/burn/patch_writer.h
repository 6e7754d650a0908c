// Turns a drawn tile into cells and hands them to a sink, a patch at a time, on all threads.
#pragma once

#include "lib/burn/tile_loop.h"
#include "lib/gdal/pool.h"
#include "lib/gdal/thread_relay.h"

namespace spt {

/// The bytes that one pixel takes in a patch's buffer.
std::size_t patch_pixel_bytes(const TileWork& work, const SinkLayout& sink);

class PatchWriter {
 public:
  /// `patches` gives the lattice; its window is not used. The buffers take at most about
  /// `memory_bytes`, or one patch if that is more.
  PatchWriter(const TileWork& work, RasterSink& sink, const burn::Tiling& patches,
              std::size_t memory_bytes);

  /// With `erases`, it leaves the tile's canvas blank. `progress` runs on the calling thread.
  void write(const burn::DrawnTile& tile, bool erases, const Progress& progress);

  bool reached_any_pixel() const { return reached_any_pixel_; }
  const burn::Findings& findings() const { return findings_; }

 private:
  using Stores = std::vector<RasterSink::Store>;
  using Take = std::function<void(RasterSink::Store)>;

  void encode_patch(const burn::DrawnTile& tile, const Window& patch, bool erases,
                    const Take& take);
  RasterSink::Store encode_bands(const burn::DrawnTile& tile, const Window& patch,
                                 std::span<const OutputBand> bands, bool is_reached);

  const TileWork& work_;
  RasterSink& sink_;
  burn::Tiling patches_;
  std::size_t memory_bytes_;
  std::size_t bands_together_;  ///< How many share a buffer, and a call of the sink.
  std::size_t buffer_bytes_;
  Pool<std::uint8_t> buffers_;
  std::atomic<bool> reached_any_pixel_ = false;
  std::mutex adding_findings_;
  burn::Findings findings_;
  ThreadRelay relay_;
};

}  // namespace spt
