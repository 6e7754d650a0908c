// Lays the zones' runs over the raster a tile at a time, on all threads. Each tile is read once,
// for all its zones, and each run serves all bands.
#pragma once

#include "core/burn/runs.h"
#include "core/common/progress.h"
#include "core/zonal/answers.h"
#include "core/zonal/cell_source.h"

namespace spt::zonal {

/// What a run's band says of its weight. Its value is its zone's number.
enum RunKind : std::uint16_t {
  kShare,  ///< Of the cell.
  kSize,   ///< A line's metres, or 1 for a point.
  /// The same two again, with shares of the cell's ground, if only `area` goes by the ground.
  kGroundShare,
  kSizeAgain,
};

/// How the raster is cut up, so that the threads' buffers fit the memory.
struct ReadingPlan {
  burn::Tiling tiles;
  unsigned threads;
  int bands_at_once;
  bool splits_blocks;  ///< A block is too large for a tile, so one reader serves all tiles.

  static ReadingPlan of(const Window& raster, const CellSource& cells, const CellSource* weights,
                        unsigned threads, std::size_t memory_bytes);
};

struct Reduction {
  const burn::RunStore& runs;
  bool runs_have_weights;  ///< Otherwise each is 1.
  bool has_ground_runs;    ///< Those of the last two kinds.
  const burn::Metric& metric;
  bool on_ground;  ///< Cells weigh by their area in all but counts and sums.
  const CellSource& cells;
  const CellSource* weights;  ///< Null, or of one band, or of as many as `cells`.
  std::span<const Statistic> statistics;
  ReadingPlan plan;
  BinStore& bins;
};

/// Returns how many of the zones reach a cell.
std::size_t reduce(const Reduction& job, std::size_t zones, Answers& answers,
                   const Progress& progress);

}  // namespace spt::zonal
