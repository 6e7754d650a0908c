// Finds where a map is torn for the layers of one CRS. core/source/cutter.h says what that means.
#pragma once

#include "core/source/cutter.h"
#include "lib/crs/transformation.h"
#include "lib/grid/target_crs.h"
#include "lib/raster/georeference.h"

namespace spt {

/// The layers of one CRS, and their way to the map.
struct Route {
  Crs crs;
  Box extent{};
  Transformation to_map{};
};

// These return null if the layers meet no tear.

/// The tears of a projection are the same for every grid in it.
std::shared_ptr<const source::Tears> tears_of_projection(const GridRequest& options,
                                                         const Route& route, const Crs& target);
/// A raster in longitude and latitude is torn where the turn that it shows begins and ends.
std::shared_ptr<const source::Tears> tears_of_geographic(const GridRequest& options,
                                                         const Route& route,
                                                         const Georeference& raster);

}  // namespace spt
