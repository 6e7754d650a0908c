// The two kinds of fill, by their source.
#pragma once

#include "lib/fill/fill.h"
#include "lib/fill/solvers.h"

namespace spt {

FillResult fill_from_raster(const FillOptions& options, Solvers& solvers, const Progress& progress,
                            const Notify& notify);

FillResult fill_from_vectors(const FillOptions& options, Solvers& solvers, const Progress& progress,
                             const Notify& notify);

}  // namespace spt
