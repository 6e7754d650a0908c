// Draws any block on the CPU.
#pragma once

#include <memory>

#include "core/burn/backend.h"
#include "core/burn/host_target.h"

namespace spt::burn {

/// Keeps its buffers from block to block. For one thread.
class HostDrawer {
 public:
  virtual ~HostDrawer() = default;
  /// Returns how many points cannot be drawn.
  virtual std::uint64_t draw(const Drawing& drawing, const BlockToDraw& block,
                             HostTarget& target) = 0;
};

std::unique_ptr<HostDrawer> make_host_drawer(const Tuning& tuning);

}  // namespace spt::burn
