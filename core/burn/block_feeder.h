// Reads the points of sections for one thread, and keeps that thread's preparer of each layer.
#pragma once

#include "core/burn/block_preparer.h"

namespace spt::burn {

class BlockFeeder {
 public:
  /// Returns the seconds that it spent drawing.
  using Visit = std::function<double(std::size_t number, BlockPreparer&, const PointBytes&)>;

  /// The arguments outlive it.
  BlockFeeder(std::span<const source::PlacedLayer> layers, const source::BlockIndex& index,
              const Drawing& drawing, const Tuning& tuning)
      : layers_(layers),
        index_(index),
        drawing_(drawing),
        tuning_(tuning),
        preparers_(layers.size()) {}

  /// Visits each block. Points that are not mapped are read into the lane's room, and only if the
  /// visit asks for them. Returns the seconds that went to neither drawing nor waiting for room.
  double for_each_block(const source::Section& section, Lane& lane, const Visit& visit);

 private:
  std::span<const source::PlacedLayer> layers_;
  const source::BlockIndex& index_;
  const Drawing& drawing_;
  const Tuning& tuning_;
  std::vector<std::unique_ptr<BlockPreparer>> preparers_;
  BlockPreparer* latest_ = nullptr;
};

}  // namespace spt::burn
