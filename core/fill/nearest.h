// Fills cells from the nearest known one, as classes need.
#pragma once

#include "core/fill/runs.h"

namespace spt::fill {

/// `rim` has at least the known cells beside `filled`. `aspects` are those of a Problem for the
/// whole raster. Of cells that are equally near, the left and then the upper one wins.
void fill_from_nearest(const Cells& filled, const Cells& rim, std::span<const double> aspects);

}  // namespace spt::fill
