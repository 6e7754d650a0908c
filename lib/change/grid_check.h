#pragma once

#include "lib/change/image_pair.h"

namespace spt {

/// Throws a UsageError, with the command that mends it, if there is a grid_difference(). Warns if
/// only one has a geotransform or a CRS.
void require_one_grid(const Image& before, const Image& after);

}  // namespace spt
