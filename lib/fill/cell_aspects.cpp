#include "lib/fill/cell_aspects.h"

#include <numbers>

#include "core/fill/problem.h"

namespace spt {
namespace {

constexpr double kMostAspect = 1000;

// Towards a pole cells have no width at all, and the levels of multigrid can follow only one shape.
// So no row's aspect is further than this factor from the median. On a global grid that
// holds beyond 80 degrees.
constexpr double kMostAspectSpread = 4;

// The length of a step in longitude over that of the same step in latitude.
double parallel_scale(double latitude_radians, double eccentricity_squared) {
  const double sine = std::sin(latitude_radians);
  return std::abs(std::cos(latitude_radians)) * (1 - eccentricity_squared * sine * sine) /
         (1 - eccentricity_squared);
}

// A GeoPackage without a CRS can claim degrees, and so can a wrong label on metres.
bool is_on_the_ellipsoid(const Georeference& raster) {
  if (is_undefined(raster.crs) || raster.crs->IsGeographic() == 0) return false;
  const Point centre = raster.from_pixel({raster.width / 2.0, raster.height / 2.0});
  return std::abs(x_is_longitude(*raster.crs) ? centre.y : centre.x) <= full_turn(*raster.crs) / 4;
}

}  // namespace

std::vector<double> cell_aspects(const Georeference& raster) {
  const Affine& map = raster.from_pixel;
  const bool geographic = is_on_the_ellipsoid(raster);
  const bool longitude_first = geographic && x_is_longitude(*raster.crs);
  const double to_radians = geographic ? 2 * std::numbers::pi / full_turn(*raster.crs) : 0;
  const double eccentricity_squared = geographic ? raster.crs->GetSquaredEccentricity() : 0;
  std::vector<double> aspects(static_cast<std::size_t>(raster.height) + 2);
  for (std::size_t i = 0; i < aspects.size(); ++i) {
    const double row = std::clamp(static_cast<double>(i) - 0.5, 0.5, raster.height - 0.5);
    const Point centre = map({raster.width / 2.0, row});
    Point scale = {1, 1};
    if (geographic) {
      (longitude_first ? scale.x : scale.y) = parallel_scale(
          (longitude_first ? centre.y : centre.x) * to_radians, eccentricity_squared);
    }
    const double aspect = std::hypot(map.xx * scale.x, map.yx * scale.y) /
                          std::hypot(map.xy * scale.x, map.yy * scale.y);
    aspects[i] = std::isnan(aspect) ? 1 : std::clamp(aspect, 1 / kMostAspect, kMostAspect);
  }
  const double median = fill::median_of(aspects);
  for (double& aspect : aspects)
    aspect = std::clamp(aspect, median / kMostAspectSpread, median * kMostAspectSpread);
  return aspects;
}

}  // namespace spt
