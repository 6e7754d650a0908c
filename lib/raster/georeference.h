// Where a raster's pixels lie.
#pragma once

#include <gdal_priv.h>

#include "core/common/window.h"
#include "lib/crs/crs.h"

namespace spt {

struct Georeference {
  int width = 0;
  int height = 0;
  Affine from_pixel;
  Crs crs;

  static Georeference of(GDALDataset& dataset);
  void apply_to(GDALDataset& dataset) const;
  /// GDAL's own inverse, whose rounding decides pixels.
  Affine to_pixel() const;
  Georeference part(const Window& window) const;
};

std::optional<Affine> geotransform_of(GDALDataset& dataset);

/// Whether it has a geotransform other than the one that GDAL gives a raster without any.
bool is_placed(GDALDataset& dataset);

/// A clause for a message. It is empty if the two have one size, and as far as both say so, one CRS
/// and pixels within a thousandth of one of each other.
std::string grid_difference(GDALDataset& first, GDALDataset& second);

}  // namespace spt
