// Reweighting starts from a fit to all pixels, and cannot leave one that a large cloud has bent to
// itself. So a sample is also fitted from its middle outwards, and the closer relation wins.
#pragma once

#include "core/change/mad.h"
#include "core/change/screen.h"

namespace spt::change {

/// The moments for the second iteration of fit_mad(), if its own would be clearly worse.
std::optional<Moments> robust_start(const PixelSample& sample, std::size_t x_count,
                                    const std::vector<bool>& is_whole);

}  // namespace spt::change
