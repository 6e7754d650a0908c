// gdal_gpu_change as a library function.
#pragma once

#include <gdal_priv.h>

#include "core/common/progress.h"
#include "lib/change/options.h"

namespace spt {

struct ChangeResult {
  GDALDatasetUniquePtr in_memory;  ///< The raster, if the output has no name.
  std::string report;              ///< What -report writes.
  std::string timing;              ///< What -timing prints.
  std::string summary;             ///< What the tool prints at the end.

  const std::string& as_json() const { return timing; }
};

/// Needs register_drivers(). Warns through CPLError, and throws on failure.
ChangeResult detect_change(const ChangeOptions& options, const Progress& progress,
                           const Notify& notify);

}  // namespace spt
