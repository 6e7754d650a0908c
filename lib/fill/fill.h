// gdal_gpu_fill as a library function.
#pragma once

#include "lib/fill/solvers.h"

namespace spt {

struct FillResult {
  GDALDatasetUniquePtr in_memory;  ///< The raster, if the output has no name.
  std::string gpu;                 ///< The GPU's name, or empty if it did no work.
  unsigned threads = 0;
  int width = 0;
  int height = 0;
  // These count the cells and the voids of all bands.
  std::uint64_t voids = 0;
  std::uint64_t filled_cells = 0;
  std::uint64_t unfilled_cells = 0;
  fill::Convergence convergence;  ///< The worst void's.

  double read_seconds = 0;
  double solve_seconds = 0;
  double write_seconds = 0;
  double total_seconds = 0;

  /// What -timing prints.
  std::string as_json() const;
};

/// Needs register_drivers(). Warns through CPLError, and throws on failure.
FillResult fill_surface(const FillOptions& options, const Progress& progress, const Notify& notify);

/// It calls one of these two, by the kind of source.
FillResult fill_from_raster(const FillOptions&, Solvers&, const Progress&, const Notify&);
FillResult fill_from_vectors(const FillOptions&, Solvers&, const Progress&, const Notify&);

}  // namespace spt
