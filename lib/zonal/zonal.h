// gdal_gpu_zonal as a function.
#pragma once

#include "core/common/progress.h"
#include "lib/zonal/zone_table.h"

namespace spt {

struct ZonalResult {
  GDALDatasetUniquePtr in_memory;  ///< The table, if the output has no name.
  std::size_t zones = 0;
  std::size_t zones_with_cells = 0;
  int bands = 0;
  unsigned threads = 0;
  bool on_gpu = false;
  double read_seconds = 0;
  double shares_seconds = 0;
  double statistics_seconds = 0;
  double write_seconds = 0;
  double total_seconds = 0;

  /// What -timing prints.
  std::string as_json() const;
};

/// If `take` is set it gets the table, and nothing is written.
ZonalResult zonal_statistics(const ZonalOptions& options, const Progress& progress,
                             const Notify& notify,
                             const std::function<void(const ZoneTable&)>& take = nullptr);

}  // namespace spt
