#pragma once

#include "apps/change/image_pair.h"

namespace spt::apps {

/// Throws a UsageError, with the command that mends it, unless the two have one size and CRS and
/// their pixels lie within a thousandth of one of each other. Warns if only one has a CRS.
void require_one_grid(const Image& before, const Image& after);

}  // namespace spt::apps
