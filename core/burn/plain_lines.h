// Draws a plain block on the CPU. At a continent's scale few vertices leave the pixel of the one
// before, so only those that do, and those that follow the start of a line, are looked at.
#pragma once

#include "core/burn/host_target.h"
#include "core/burn/strip_locator.h"

namespace spt::burn {

/// Returns how many points cannot be drawn.
std::uint64_t draw_plain_lines(const Drawing& drawing, const BlockToDraw& block,
                               StripLocator& locator, HostTarget& target);

}  // namespace spt::burn
