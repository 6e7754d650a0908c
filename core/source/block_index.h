// Which blocks can reach which pixels.
#pragma once

#include "core/common/window.h"
#include "core/source/map_boxes.h"

namespace spt::source {

struct IndexedBlock {
  const format::BlockEntry* entry;
  std::size_t layer;
  /// A point's rank is its place among the points of all layers. It decides which of two is later.
  std::uint64_t first_rank;
  Box pixels;               ///< Holds every pixel that the block can reach.
  bool near_tear = false;   ///< Some of its parts may have to be cut.
  std::uint64_t ranks = 0;  ///< How many it may use, which limits its points after cutting.
};

/// Blocks that lie together in one .pnt, and that one thread reads together. The numbers count
/// through BlockIndex::blocks().
using Section = std::vector<std::size_t>;

/// It answers for one window at a time, and for one thread.
class BlockIndex {
 public:
  /// `layers` outlive it. A feature may mark pixels up to `reach` beyond the box of its vertices.
  BlockIndex(std::span<const PlacedLayer> layers, const Affine& to_pixel, int reach,
             unsigned threads);

  /// Turns to another window.
  void focus(const Window& window);

  View view() const { return {to_pixel_, window_}; }
  /// The blocks that can reach the window, and the number of their points.
  std::span<const IndexedBlock> blocks() const { return blocks_; }
  std::uint64_t point_count() const { return point_count_; }
  /// A number above every rank, whatever the window.
  std::uint64_t rank_limit() const { return rank_limit_; }

  /// About how often the average point is read, if the window is cut into squares of `side` pixels.
  double readings_per_point(double side) const;

  /// The blocks that can reach `tile`, a part of the window, in sections of at most
  /// `section_bytes`.
  std::vector<Section> sections(const Window& tile, std::size_t section_bytes) const;

 private:
  struct IndexedPage {
    std::size_t layer;
    std::size_t number;        ///< In its layer.
    std::uint64_t first_rank;  ///< Of its layer.
    Box pixels{};
    std::span<const MapBoxes::Block> blocks{};  ///< Empty until a window has met the page.
    std::size_t end_in_focus = 0;               ///< Where its blocks end in `blocks_`.
  };

  Box pixels_of(const Box& map, std::size_t layer) const;
  void for_each_page(const std::vector<IndexedPage*>& pages, const auto& is_known,
                     const auto& visit);

  std::span<const PlacedLayer> layers_;
  Affine to_pixel_;
  int reach_;
  unsigned threads_;
  std::vector<std::shared_ptr<MapBoxes>> boxes_;  ///< For each layer.
  std::vector<IndexedPage> pages_;
  std::uint64_t rank_limit_ = 0;
  Box window_;
  std::vector<IndexedBlock> blocks_;
  std::uint64_t point_count_ = 0;
};

}  // namespace spt::source
