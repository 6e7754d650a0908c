// The shape of a raster's cells on the ground.
#pragma once

#include "lib/raster/georeference.h"

namespace spt {

/// As fill::Problem::aspects. Geographic cells narrow towards the poles.
std::vector<double> cell_aspects(const Georeference& raster);

}  // namespace spt
