// Measures the features of a block on the CPU, in the steps that measure.h lists.
#pragma once

#include "core/burn/host_shares.h"
#include "core/burn/host_target.h"
#include "core/burn/strip_locator.h"

namespace spt::burn {

/// Keeps its buffers from block to block. For one thread.
class HostMeasurer {
 public:
  explicit HostMeasurer(const Tuning& tuning) : most_deposits_(tuning.marks) {}

  /// Returns how many points cannot be drawn.
  std::uint64_t draw(const Drawing& drawing, const BlockToDraw& block, StripLocator& locator,
                     HostTarget& target);

 private:
  class Feature;

  std::size_t most_deposits_;
  std::vector<Part> parts_;
  std::vector<Point> points_;
  std::vector<bool> reversed_;  ///< For each part of one unit.
  HostShares shares_;
};

}  // namespace spt::burn
