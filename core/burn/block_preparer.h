// The host's share of the work on a block: checks, attributes, and any transformation that a
// backend cannot do itself.
#pragma once

#include "core/burn/backend.h"
#include "core/source/block_index.h"

namespace spt::burn {

struct PreparedBlock {
  const Drawing* drawing = nullptr;  ///< Null if nothing of the block is drawn.
  BlockToDraw block;
  std::uint64_t selected_points = 0;
  std::uint64_t short_lines = 0;  ///< Lines of one point, which burn nothing.
  std::uint64_t jumps = 0;
  std::uint64_t torn_parts = 0;
};

/// The work on a block that can be done while CUDA starts, and kept in little memory.
struct Preview {
  format::PointView points;  ///< Checked, but no longer mapped.
  std::vector<std::uint64_t>
      start_bits;  ///< Empty unless the block needs nothing more from the host.
  std::uint64_t short_lines = 0;
};

/// For one thread and one layer. What it returns lasts until the next call.
class BlockPreparer {
 public:
  BlockPreparer(const source::PlacedLayer& layer, const Drawing& drawing, const source::View& view);

  /// `bytes` is the block's point chunk.
  PreparedBlock prepare(const source::IndexedBlock& indexed, const std::uint8_t* bytes,
                        const Canvas& canvas, const Preview* preview);
  Preview preview(const source::IndexedBlock& indexed, const std::uint8_t* bytes,
                  const Canvas& canvas);

  /// Says that the thread goes on to another layer.
  void rest() { placer_.rest(); }

 private:
  bool is_plain(const Canvas& canvas) const;
  bool needs_host(const source::IndexedBlock& indexed) const;
  void place_on_host(const source::IndexedBlock& indexed, PreparedBlock& out);
  /// Fills `start_bits_`, and returns how many parts have no points and how many have one.
  std::pair<std::uint32_t, std::uint32_t> mark_starts();
  void describe_uniform_parts(std::uint64_t first_rank, const Canvas& canvas, PreparedBlock& out);
  void list_parts(std::uint64_t first_rank, const Canvas& canvas, PreparedBlock& out);
  bool joins_polygons(std::size_t feature, const Canvas& canvas) const;
  DrawnAs drawn_as(format::PartKind kind, bool filled_collection) const;

  const source::PlacedLayer& layer_;
  Drawing drawing_;        ///< The burn's drawing, with the layer's pipeline.
  Drawing untransformed_;  ///< The same without one, for points that are on the map already.
  source::Selector selector_;
  source::Placer placer_;
  source::Selection selection_;
  format::Geometries geometries_;
  std::vector<bool> cut_features_;  ///< Empty if none was cut.
  std::vector<std::uint64_t> start_bits_;
  std::vector<Part> parts_;
};

}  // namespace spt::burn
