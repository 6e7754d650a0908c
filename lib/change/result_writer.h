// The last pass: reads the images again, scores every pixel and writes the rasters. It runs on the
// CPU whatever fitted the model, since scoring takes less time than writing does.
#pragma once

#include "lib/change/report.h"

namespace spt::apps {

/// `normalized` may be null. Both have been flushed when it returns, and neither is finished.
PixelCounts write_results(ImagePair& images, const PanelGrid& grid, const Fitting& fitting,
                          const ChangeOptions& options, RasterOutput& scores,
                          RasterOutput* normalized, const Progress& progress);

}  // namespace spt::apps
