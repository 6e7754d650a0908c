// What the tools that read rasters need to know of them: their masks, and whether two share a grid.
#pragma once

#include <gdal_priv.h>

#include <string>
#include <vector>

namespace spt::apps {

/// The numbers of the bands that are labelled as alpha. GDAL's masks honour them only in images of
/// two or four bands, of Byte or UInt16, and without nodata.
std::vector<int> alpha_bands_of(GDALDataset& dataset);

/// Whether it has a geotransform.
bool is_placed(GDALDataset& dataset);

/// A clause for a message. It is empty if the two have one size, and as far as both say so, one CRS
/// and pixels within a thousandth of one of each other.
std::string grid_difference(GDALDataset& first, GDALDataset& second);

}  // namespace spt::apps
