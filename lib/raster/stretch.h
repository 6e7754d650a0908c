// Makes a picture that a person can read from counts, lengths or other values.
#pragma once

#include <gdal_priv.h>

#include "core/common/progress.h"

namespace spt {

/// Writes a Byte GeoTIFF in which empty cells (nodata, or without one zero) are 0 and the others
/// run from 48 to 255 by rank. Ranks suit any distribution: on a linear scale one city would leave
/// the rest black.
GDALDatasetUniquePtr stretched_copy(GDALDataset& source, const std::string& path,
                                    const Progress& progress);

}  // namespace spt
