// Where the data goes: the raster's grid, and each layer's way onto it.
#pragma once

#include <map>

#include "core/source/placed_layer.h"
#include "lib/grid/tears.h"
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

/// Layers of one CRS share one object for it, and one route, however many they are.
using Routes = std::map<const OGRSpatialReference*, Route>;

/// What is the same for all grids in one CRS, for each CRS that one source has been placed in.
struct KnownMaps {
  struct Map {
    Routes routes;
    std::vector<source::PlacedLayer> layers;
  };
  std::map<std::string, Map> by_request;
};

/// `existing` is the raster to update, or null. A layer without a CRS may be given the others'.
/// `known` is null, or has seen no other layers.
Placement place(const GridRequest& options, std::vector<SourceLayer>& layers, GDALDataset* existing,
                const Notify& notify, KnownMaps* known = nullptr);

}  // namespace spt
