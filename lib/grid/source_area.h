// Which part of a layer can reach a window, before any of its features is read.
#pragma once

#include "lib/grid/placement.h"

namespace spt {

/// A box in the layer's coordinates that every feature meets which can mark a pixel of `window`.
/// Nothing if there is no telling. `placement` is of that layer alone, and `extent` holds its
/// points.
std::optional<Box> source_area(const Placement& placement, const Box& extent, const Window& window,
                               int reach);

}  // namespace spt
