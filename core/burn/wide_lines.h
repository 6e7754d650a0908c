// Draws lines of a few pixels' width on the CPU from an estimate of their vertices. Each nearby
// cell is tested against many segments at once, and only where that leaves a doubt do the exact
// transformation and walk_wide() decide. So the cells are theirs.
#pragma once

#include "core/burn/host_target.h"

namespace spt::burn {

/// Whether an estimate can serve such a drawing. A cell may be drawn several times, so no sum can.
bool suits_estimated_width(const Drawing& drawing, const PixelLayout& layout);

/// The block has an estimate, and each of its parts is a line and a unit. Returns false if a vertex
/// is not finite, and the whole block must be drawn the general way.
bool draw_wide_lines(const Drawing& drawing, const BlockToDraw& block, HostTarget& target);

}  // namespace spt::burn
