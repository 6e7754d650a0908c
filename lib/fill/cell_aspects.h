// The shape of a raster's cells on the ground.
#pragma once

#include "lib/raster/georeference.h"

namespace spt {

/// Width over height in each row, as fill::Problem takes it. Geographic cells narrow to the poles.
std::vector<double> cell_aspects(const Georeference& raster);

}  // namespace spt
