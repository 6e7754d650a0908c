// The passes over all the vertices of a part that is measured, with the CPU's vector instructions.
#pragma once

#include <span>

#include "core/burn/measure.h"

namespace spt::burn {

struct PlacedOutline {
  Bounds bounds;             ///< Means nothing if any point has failed.
  std::uint64_t failed = 0;  ///< The points that are not finite.
};

/// Replaces each point by in_pixel_space().
PlacedOutline place_outline(const Drawing& drawing, DrawnAs drawn_as, std::span<Point> points);

/// The sum of Outline::triangle(), in the order that kPartialSums describes.
double signed_area(const Outline& ring);

}  // namespace spt::burn
