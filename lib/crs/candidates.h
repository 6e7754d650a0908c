// The operations that PROJ chooses from between two CRSs, and where it chooses which.
#pragma once

#include <vector>

#include "lib/crs/crs.h"

namespace spt {

struct Candidate {
  std::string steps;  ///< Its PROJ string.
  Box area;           ///< Degrees. West is above east across the antimeridian.
  bool needs_grids;
};

std::vector<Candidate> list_candidates(const OGRSpatialReference& from,
                                       const OGRSpatialReference& to);

/// Whether they do not all have the same steps.
bool differ(const std::vector<Candidate>& candidates);

/// The steps that PROJ would use for every point of the extent, or nothing if that varies.
std::optional<std::string> only_operation(const std::vector<Candidate>& candidates,
                                          const OGRSpatialReference& from, const Box& extent);

/// Boxes in `from` that hold every border between two operations, and every point that a grid may
/// shift. Nothing if those could be anywhere.
std::optional<std::vector<Box>> borders_and_grids(const std::vector<Candidate>& candidates,
                                                  const OGRSpatialReference& from);

}  // namespace spt
