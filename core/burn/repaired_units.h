// Units whose shares were impossible, once they have been repaired.
#pragma once

#include <span>
#include <vector>

#include "core/burn/drawing.h"
#include "core/source/repairs.h"

namespace spt::burn {

struct RepairedUnits {
  std::vector<Part> parts;
  std::vector<Point> points;

  /// `vertices` are those of `unit`, from its first on.
  void add(std::span<const Part> unit, const Point* vertices, const source::Repairs& repairs);
};

/// The parts of the unit that starts at `leader`.
std::span<const Part> unit_at(std::span<const Part> parts, std::uint32_t leader);

inline std::uint32_t point_count_of(std::span<const Part> unit) {
  return unit.back().first_point + unit.back().point_count - unit.front().first_point;
}

}  // namespace spt::burn
