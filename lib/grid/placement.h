// Where the data goes: the raster's grid, and each layer's way onto it.
#pragma once

#include "core/source/placed_layer.h"
#include "lib/grid/target_crs.h"
#include "lib/raster/georeference.h"

namespace spt {

struct Placement {
  Georeference raster;  ///< The full grid, whatever -window says.
  /// The map is what the layers are transformed to: the raster's CRS, unless -to or ground control
  /// points lead straight to pixels. These lead from it to pixels, and back.
  Grid grid;
  Affine map_from_pixel;
  std::vector<source::PlacedLayer> layers;  ///< One for each of the source's, without selectors.
};

/// `existing` is the raster to update, or null. A layer without a CRS may be given the others'.
Placement place(const GridRequest& options, std::vector<SourceLayer>& layers, GDALDataset* existing,
                const Notify& notify);

}  // namespace spt
