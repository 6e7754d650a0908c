// Draws features into a list of runs and not on a canvas, so that each keeps its own pixels.
#pragma once

#include "core/burn/burner.h"

namespace spt::burn {

/// Each run's value is what its layer's selector gives the feature, as an int64. If the drawing
/// measures, it ranks by weight, and so the run's rank holds the bits of its weight.
struct Listing {
  std::span<const source::PlacedLayer> layers;
  const source::BlockIndex& index;
  const Drawing& drawing;
  const Tuning& tuning;
  unsigned threads;
  /// Empty to draw on the CPU. Only a drawing that measures can be listed on a GPU.
  std::function<std::unique_ptr<Lane>(const Canvas&, const Tuning&, TakeRuns)> make_gpu_lane;
};

/// The index is focused on the window of the store.
BurnReport list_runs(const Listing& listing, RunStore& store, const Progress& progress);

}  // namespace spt::burn
