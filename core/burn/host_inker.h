// Draws a block by the rule for a map, on the CPU.
#pragma once

#include "core/burn/strip_locator.h"

namespace spt::burn {

/// `is_alone` says that no other thread draws on the canvas.
void draw_in_ink(const Drawing& drawing, const BlockToDraw& block, StripLocator& locator,
                 const Canvas& canvas, bool is_alone, const Checkpoint& checkpoint);

}  // namespace spt::burn
