// Carries what describes a raster over to one that is made from it, as far as its format holds it.
#pragma once

#include <gdal_priv.h>

namespace spt::apps {

/// For a raster that is placed by them, and not by a geotransform.
void copy_control_points(GDALDataset& from, GDALDataset& to);

/// Where it is red, green or blue.
void copy_colour(GDALRasterBand& from, GDALRasterBand& to);

/// The unit, the scale and the offset.
void copy_units(GDALRasterBand& from, GDALRasterBand& to);

}  // namespace spt::apps
