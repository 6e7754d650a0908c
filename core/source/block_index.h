// Which blocks can reach which pixels.
#pragma once

#include <span>
#include <vector>

#include "core/source/placed_layer.h"

namespace spt::burn {

struct IndexedBlock {
  const format::BlockEntry* entry;
  std::size_t job;
  std::uint64_t first_rank;
  Box pixels;            ///< Holds every pixel that the block can reach.
  bool torn = false;     ///< The transformation fails, jumps or folds within its box.
  bool at_seam = false;  ///< It may jump the antimeridian, or lie beyond it.
};

/// Blocks that one thread maps and draws together.
using Section = std::vector<std::size_t>;

class BlockIndex {
 public:
  /// Reads only the directory pages that can reach `window`.
  BlockIndex(std::span<const LayerJob> jobs, const Window& window, unsigned threads);

  std::span<const IndexedBlock> blocks() const { return blocks_; }
  std::uint64_t point_count() const { return point_count_; }
  /// Above every rank, whatever the window.
  std::uint64_t rank_limit() const { return rank_limit_; }

  /// About how often the average point is read, if `window` is cut into squares of `side` pixels.
  double readings_per_point(const Window& window, double side) const;

  /// The blocks that can reach `tile`, in runs of at most `section_bytes` of one .pnt.
  std::vector<Section> sections(const Window& tile, std::size_t section_bytes) const;

 private:
  std::vector<format::Page> pages_;
  std::vector<IndexedBlock> blocks_;
  /// For each page: the end of its blocks in `blocks_`, and the pixels that they can reach.
  std::vector<std::pair<std::size_t, Box>> groups_;
  std::uint64_t point_count_ = 0;
  std::uint64_t rank_limit_ = 0;
};

}  // namespace spt::burn
