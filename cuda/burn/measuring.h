// What the kernels that measure features receive. core/burn/measure.h lists their steps.
#pragma once

#include "core/burn/measure.h"
#include "core/burn/runs.h"
#include "cuda/burn/batch.h"

namespace spt::cuda {

/// All zero at first. Only a unit's first part has the members from `whole` on.
struct PartState {
  double amount;  ///< Its share of the unit's whole, as far as that has been sought.
  std::uint32_t is_reversed;
  burn::Whole whole;
  burn::AreaTotal total;
  std::uint32_t meets_window;
  std::uint32_t leaves_grid;
  std::uint32_t is_impossible;
};

struct Measuring {
  burn::Drawing drawing;
  burn::Canvas canvas;
  Window window;  ///< What the kernel works on. It may be part of the grid outside the canvas.
  const burn::Part* parts = nullptr;
  std::uint32_t part_count = 0;
  std::uint32_t point_count = 0;
  RingArrays vertices;  ///< Its points are on the map at first, and then in pixel space.
  PartState* states = nullptr;
  /// The units that need repair. Without a capacity, all are trusted.
  Queue<std::uint32_t> impossible;

  MarkList deposits;  ///< Each visit holds the bits of a Deposit.
  burn::SortedMarks sorted{};
  const burn::Deposit* sums = nullptr;  ///< Of each sorted deposit and all before it.

  Queue<burn::Run> runs;  ///< If it has a counter, it takes the hits in place of the canvas.
};

void place_vertices(Launcher& launcher, const Measuring& job);
/// Finds their bounds, and orients the rings.
void survey_parts(Launcher& launcher, const Measuring& job);
void make_deposits(Launcher& launcher, const Measuring& job);
/// Sets `sorted` and `sums` for the first `count` deposits. They lie in the two spares.
void add_up_deposits(Launcher& launcher, Measuring& job, std::uint32_t count,
                     DeviceMemory& sort_spare, DeviceMemory& sum_spare);
/// Finds the impossible shares, and adds to the totals.
void survey_shares(Launcher& launcher, const Measuring& job);
void find_wholes(Launcher& launcher, const Measuring& job);
void emit_hits(Launcher& launcher, const Measuring& job);

}  // namespace spt::cuda
