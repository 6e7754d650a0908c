// Chooses the CRS of a new raster.
#pragma once

#include "lib/vector/source.h"

namespace spt::apps {

/// The layer's exact extent. For geographic data that is narrower across the antimeridian, x runs
/// that way, and so beyond 180 degrees.
Box compact_extent(const SourceLayer& layer);

/// Null if the raster gets none. Gives layers without a CRS that of the others, where they are
/// reprojected.
Crs choose_target_crs(const BurnOptions& options, bool compatible, std::vector<SourceLayer>& layers,
                      const Notify& notify);

}  // namespace spt::apps
