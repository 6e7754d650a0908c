// Derives a new raster's grid from the options and the data's extent.
#pragma once

#include "core/source/placed_layer.h"
#include "lib/crs/transformation.h"
#include "lib/grid/target_crs.h"
#include "lib/raster/georeference.h"

namespace spt {

/// The grid that gdal_rasterize chooses, to the last bit.
Georeference compatible_grid(const GridRequest& options, const std::vector<SourceLayer>& layers,
                             Crs crs);

/// Our own grid, which loses no vertex at an edge unless -te says where the edges are. `placed` has
/// an entry for each layer.
Georeference own_grid(const GridRequest& options, const std::vector<SourceLayer>& layers,
                      std::span<const source::PlacedLayer> placed, Crs crs, const Notify& notify);

}  // namespace spt
