// gdal_gpu_burn as a library function.
#pragma once

#include <gdal_priv.h>

#include "core/common/progress.h"
#include "lib/burn/options.h"

namespace spt::apps {

/// Seconds. `read`, `load` and `convert_and_render` overlap, and are averages over the threads.
struct StageTimes {
  double startup = 0;
  double read = 0;
  double load = 0;
  double convert_and_render = 0;
  double transfer = 0;
  double write = 0;
  double total = 0;
};

struct BurnResult {
  GDALDatasetUniquePtr in_memory;  ///< The raster, if the output has no name.
  std::string devices;             ///< For people.
  std::string device;              ///< "cpu", "gpu" or "cpu+gpu".
  std::string crs;
  std::string transform;  ///< "none", "native" or "proj".
  int width = 0;
  int height = 0;
  unsigned threads = 0;
  std::uint64_t points = 0;
  std::uint64_t blocks = 0;  ///< Each is counted once for each tile that drew it.
  std::uint64_t tiles = 0;
  StageTimes seconds;

  /// What -timing prints.
  std::string as_json() const;
};

/// Needs register_drivers(). Warns through CPLError, and throws on failure.
BurnResult burn_vectors(const BurnOptions& options, const Progress& progress, const Notify& notify);

}  // namespace spt::apps
