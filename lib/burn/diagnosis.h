// Tells the user what a burn left out or drew oddly, and what to do about it.
#pragma once

#include "lib/burn/plan.h"
#include "lib/burn/tile_loop.h"

namespace spt {

struct BurnOutcome {
  const BurnPlan& plan;
  const Window& window;
  std::span<const source::PlacedLayer> layers;  ///< With their selectors.
  const source::BlockIndex& index;
  const burn::BurnReport& report;
  const TileReport& tiles;
};

/// Warns, or throws if no vertex at all could be projected.
void diagnose(const BurnOutcome& outcome);

}  // namespace spt
