// The raster driver SPTMAP, which draws each request at its own scale.
#pragma once

namespace spt {

/// Does nothing if GDAL has the driver already.
void register_map_driver();

}  // namespace spt
