// gdal_gpu_fill as a library function.
#pragma once

#include <gdal_priv.h>

#include "core/common/progress.h"
#include "core/fill/solver.h"
#include "lib/fill/options.h"

namespace spt {

struct FillResult {
  GDALDatasetUniquePtr in_memory;  ///< The raster, if the output has no name.
  std::string gpu;                 ///< Its name, if one did any of the work.
  unsigned threads = 0;
  int width = 0;
  int height = 0;
  // Over all bands.
  std::uint64_t voids = 0;
  std::uint64_t filled_cells = 0;
  std::uint64_t unfilled_cells = 0;
  fill::Convergence convergence;  ///< Of the worst void.

  double read_seconds = 0;
  double solve_seconds = 0;
  double write_seconds = 0;
  double total_seconds = 0;

  /// What -timing prints.
  std::string as_json() const;
};

/// Needs register_drivers(). Warns through CPLError, and throws on failure.
FillResult fill_surface(const FillOptions& options, const Progress& progress, const Notify& notify);

}  // namespace spt
