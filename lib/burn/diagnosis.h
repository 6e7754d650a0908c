// Tells the user what a burn left out or drew oddly, and what to do about it.
#pragma once

#include "core/burn/burner.h"
#include "lib/grid/placement.h"

namespace spt::apps {

struct BurnOutcome {
  const BurnOptions& options;
  const Placement& placement;
  const OGRSpatialReference* source_crs;
  const burn::BlockIndex& index;
  const burn::BurnReport& report;
  std::uint64_t stored_points;
  bool has_only_points;
  bool compatible;
  bool updating;
  bool is_window;  ///< Which may well be empty.
  bool reached_any_pixel;
  bool reached_limit_of_type;
};

/// Warns, or throws if no vertex at all could be projected.
void diagnose(const BurnOutcome& outcome);

}  // namespace spt::apps
