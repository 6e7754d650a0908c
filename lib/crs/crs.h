// Reading, naming and choosing coordinate reference systems.
#pragma once

#include <ogr_spatialref.h>
#include <proj.h>

#include <memory>
#include <optional>
#include <string>

#include "core/common/box.h"
#include "core/format/schema.h"

namespace spt {

using Crs = std::shared_ptr<const OGRSpatialReference>;

/// Reads a user's CRS, with longitude or easting first, and any epoch after an "@". `flag` is named
/// in the error.
Crs parse_crs(const std::string& text, std::string_view flag);

/// Returns null for null or an empty CRS.
Crs copy_crs(const OGRSpatialReference* crs);
/// Whether it is null, or what a GeoPackage without a CRS can claim in place of one.
bool is_undefined(const Crs& crs);

/// The same CRS with longitude or easting first, as a raster has it. Null for null.
Crs in_raster_order(const Crs& crs);

/// Whether coordinates need no change between the two.
bool same_crs(const OGRSpatialReference& a, const OGRSpatialReference& b);

/// Whether one is the other with a third axis, for heights.
bool differ_only_in_heights(const OGRSpatialReference& a, const OGRSpatialReference& b);

/// Text that is equal for two CRSs if they are given in just the same way. Empty for null.
std::string identity_of(const OGRSpatialReference* crs);
std::string identity_of(const format::Crs& stored);

/// "EPSG:26917 (NAD83 / UTM zone 17N)", or as much of that as is known.
std::string describe(const OGRSpatialReference* crs);

/// Whether the CRS is geographic and the data's x is its longitude.
bool x_is_longitude(const OGRSpatialReference& crs);

/// A whole turn in a geographic CRS's units: 360 for degrees.
double full_turn(const OGRSpatialReference& crs);

/// The longitude at the middle of a projected map, in degrees.
double central_meridian(const OGRSpatialReference& crs);

/// Metres in one unit; for an angle, along the equator.
double metres_per_unit(const OGRSpatialReference& crs);

/// The two-dimensional geographic CRS that `crs` is based on, longitude first. Null if it has none.
Crs geographic_base(const OGRSpatialReference& crs);

/// The UTM zone of a point in degrees, on the datum of `geographic`, with an EPSG code if there is
/// one. UTM is not defined on a sphere, which gets a transverse Mercator on the zone's meridian.
Crs utm_zone_at(const OGRSpatialReference& geographic, Point degrees);

/// The bounds of a box in another CRS. West is above east if they cross the antimeridian.
std::optional<Box> transform_bounds(const Box& box, const OGRSpatialReference& from,
                                    const OGRSpatialReference& to);

struct ProjDeleter {
  void operator()(PJ* object) const { proj_destroy(object); }
  void operator()(PJ_CONTEXT* context) const { proj_context_destroy(context); }
  void operator()(PJ_OBJ_LIST* list) const { proj_list_destroy(list); }
  void operator()(PJ_OPERATION_FACTORY_CONTEXT* factory) const {
    proj_operation_factory_context_destroy(factory);
  }
};
template <typename T>
using ProjPtr = std::unique_ptr<T, ProjDeleter>;

/// A silent context that sees the database and the grids that GDAL sees.
ProjPtr<PJ_CONTEXT> make_proj_context();

}  // namespace spt
