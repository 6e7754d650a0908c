// A tile's runs, merged wherever they overlap. That is the canvas that they would have drawn, with
// one set of words for each stretch of equal pixels.
#pragma once

#include "core/burn/canvas.h"
#include "core/burn/runs.h"

namespace spt::burn {

struct FlatRow {
  struct Stretch {
    int band;
    int first;
    int end;
  };
  std::vector<Stretch> stretches;    ///< In order, and apart.
  std::vector<std::uint64_t> words;  ///< Those of one pixel for each stretch.

  /// The index of the first stretch of `band` that ends right of `column`, or of a later band.
  std::size_t find(int band, int column) const;
};

/// One for each row of `tile`, whose arrays are not used. `tick` may throw to stop the work.
std::vector<FlatRow> flatten(const RunStore::Batch& batch, const Canvas& tile, unsigned threads,
                             const std::function<void()>& tick);

/// Merges the runs into the canvas instead. Nothing else may be drawing on it.
void paint_runs(const RunStore::Batch& batch, const Canvas& tile, unsigned threads,
                const std::function<void()>& tick);

}  // namespace spt::burn
