// Tells the user which features could not be drawn as they are stored.
#pragma once

#include "core/burn/burner.h"
#include "lib/grid/placement.h"

namespace spt {

struct DrawingOutcome {
  const std::string& source;
  const std::vector<SourceLayer>& layers;
  const Placement& placement;
  const source::BlockIndex& index;
  const burn::BurnReport& report;
  bool validated;
  std::mutex* crs_turn = nullptr;  ///< If other threads use the CRSs, it guards them.

  bool saw_every_block() const;
};

/// Of segments that cross the whole map in the place of the antimeridian, if there are any.
void warn_of_jumps(const std::string& source, std::uint64_t jumps);

/// Warns, or throws if no vertex at all could be projected.
void report_drawing(const DrawingOutcome& outcome);

}  // namespace spt
