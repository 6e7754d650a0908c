// Where the data goes: the raster's grid, and each layer's way onto it.
#pragma once

#include "core/source/placed_layer.h"
#include "lib/crs/transformation.h"
#include "lib/raster/output.h"
#include "lib/vector/source.h"

namespace spt::apps {

struct Placement {
  Georeference raster;  ///< The full grid, whatever -window says.
  /// From pixels to what the transformations give: the raster's CRS, unless -to or ground control
  /// points lead straight to pixels.
  burn::Affine map_from_pixel;
  bool leads_to_pixels = false;
  std::vector<Transformation> transformations;  ///< One for each layer.
};

/// `existing` is the raster to update, or null.
Placement place(const BurnOptions& options, bool compatible, std::vector<SourceLayer>& layers,
                GDALDataset* existing, unsigned threads, const Notify& notify);

/// Everything of a layer's job but its values.
burn::LayerJob geometry_job(const BurnOptions& options, const Placement& placement,
                            const std::vector<SourceLayer>& layers, std::size_t layer);

}  // namespace spt::apps
