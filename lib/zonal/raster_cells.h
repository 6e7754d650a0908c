// A raster that GDAL reads, as the cells or the weights of zonal statistics.
#pragma once

#include "core/zonal/cell_source.h"
#include "lib/gdal/thread_relay.h"
#include "lib/raster/shared_raster.h"

namespace spt {

/// Honours nodata, masks, alpha bands, scale and offset. `bands` are numbers from 1, or empty for
/// all but alpha bands. `raster` and `relay` outlive the result.
zonal::CellSource cells_of(const SharedRaster& raster, std::vector<int> bands, ThreadRelay& relay);

}  // namespace spt
