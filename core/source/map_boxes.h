// Where the pages and the blocks of one layer lie on a map. That holds for every grid on the map,
// so it is worked out when it is first needed, and kept.
#pragma once

#include <atomic>
#include <mutex>

#include "core/source/placed_layer.h"

namespace spt::source {

/// Any number of threads may use it at once, each with its own Placer of the same layer.
class MapBoxes {
 public:
  struct Block {
    format::BlockEntry entry;
    Placer::Reach reach;
  };

  explicit MapBoxes(BlockSource source)
      : source_(std::move(source)), pages_(source_.layer().pages.size()) {}

  Box box(std::size_t page, Placer& placer);
  /// Reads the page of the directory. The result lasts as long as this object.
  std::span<const Block> blocks(std::size_t page, Placer& placer);

  /// Whether those two have their answer already.
  bool has_box(std::size_t page) const { return pages_[page].has_box; }
  bool has_blocks(std::size_t page) const { return pages_[page].has_blocks; }

 private:
  struct Page {
    std::mutex mutex;
    std::atomic<bool> has_box = false;
    std::atomic<bool> has_blocks = false;
    Box box;
    std::vector<Block> blocks;
  };

  BlockSource source_;
  std::vector<Page> pages_;
};

}  // namespace spt::source
