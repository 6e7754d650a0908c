// The last pass: reads the images again, scores every pixel and writes the rasters. It runs on the
// CPU whatever fitted the model, since scoring takes less time than writing does.
#pragma once

#include "lib/change/report.h"
#include "lib/raster/output.h"

namespace spt {

/// `normalized` may be null.
PixelCounts write_results(ImagePair& images, const PanelGrid& grid, const Fitting& fitting,
                          const ChangeOptions& options, RasterSink& scores, RasterSink* normalized,
                          const Progress& progress);

}  // namespace spt
