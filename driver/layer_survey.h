// Finds out what the root of a set may not say, or may say wrongly, if release 1.0 wrote it.
#pragma once

#include "driver/block_finder.h"

namespace spt::driver {

/// Reads all the text of a layer that its writer did not vouch for.
bool has_only_utf8(BlockFinder& blocks);

/// Whether some feature has no value in a field, or for no field, no geometry. Reads no values.
bool has_nulls(BlockFinder& blocks, std::optional<std::size_t> field);

}  // namespace spt::driver
