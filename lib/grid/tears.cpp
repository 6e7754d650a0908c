#include "lib/grid/tears.h"

namespace spt {
namespace {

using source::Tears;
using Jumps = source::LongitudeSpan::Jumps;

constexpr int kTearSamples = 33;  // On each side.
constexpr double kLongestSegmentMetres = 1e6;

// Whether the two sides of a meridian land far apart on the map. They are taken a few kilometres
// out, because a datum shift moves the tear.
bool tears_at(double longitude, double turn, double latitude, const Transformation& to_map) {
  const double step = turn * 1e-4;
  std::array<double, 3> x = {longitude + step, longitude + turn - step, longitude + turn / 360};
  std::array<double, 3> y = {latitude, latitude, latitude};
  to_map.make_sampler()(x.data(), y.data(), x.size());
  return std::hypot(x[1] - x[0], y[1] - y[0]) > std::hypot(x[2] - x[0], y[2] - y[0]);
}

// Polar caps begin at 85 degrees, since world data often ends where Web Mercator does.
Range latitudes_outside_caps(double turn) {
  return {-turn * 85 / 360, turn * 85 / 360};
}

// Whether a pole is more than a point on the map: two meridians end over a kilometre apart.
bool stretches_pole(double latitude, const Tears& tears, const Transformation& to_map) {
  const source::LongitudeSpan& span = tears.span;
  std::array<double, 2> x = {span.west + span.turn / 4, span.east() - span.turn / 4};
  std::array<double, 2> y = {latitude, latitude};
  to_map.make_sampler()(x.data(), y.data(), x.size());
  return !(std::hypot(x[1] - x[0], y[1] - y[0]) < 1e5 * tears.map_centimetre);
}

// A longitude on the span's edge is projected to that edge, unless it is first taken into the range
// from -180 to 180 degrees, and so to the other one.
Range intact_in_projection(const source::LongitudeSpan& span) {
  const double rounding = span.turn * 1e-13;
  const auto margin = [&](double edge) {
    return std::abs(edge) <= span.turn / 2 ? rounding : -span.inset;
  };
  return {span.west - margin(span.west), span.east() + margin(span.east())};
}

Transformation inverse_if_any(const Crs& target, const Crs& base, const Box& extent) {
  try {
    return resolve_transformation(target, base, extent);
  } catch (const UsageError&) {
    return {};
  }
}

// The longitudes of the raster without a border of `inset` pixels.
Range longitudes_of(const Georeference& raster, double inset) {
  return bounds_of(Window{0, 0, raster.width, raster.height}.box().padded(-inset),
                   raster.from_pixel)
      .x;
}

}  // namespace

std::shared_ptr<const Tears> tears_of_projection(const GridRequest& options, const Route& route,
                                                 const Crs& target) {
  if (route.to_map.kind == Transformation::Kind::none || x_is_longitude(*target)) return nullptr;
  const bool in_degrees = x_is_longitude(*route.crs);
  const bool may_jump = in_degrees && route.extent.x.size() > full_turn(*route.crs) / 2;
  const bool nears_pole =
      in_degrees && !latitudes_outside_caps(full_turn(*route.crs)).holds(route.extent.y);
  const project::SampledImage image =
      project::sample_image(route.extent, route.to_map.make_sampler(), kTearSamples);
  if (!may_jump && !nears_pole && image.whole) return nullptr;
  const Crs base = in_degrees ? route.crs : geographic_base(*route.crs);
  if (!base) return nullptr;

  const auto tears = std::make_shared<Tears>();
  source::LongitudeSpan& span = tears->span;
  span.turn = full_turn(*base);
  const Range latitudes = {-span.turn / 4, span.turn / 4};
  if (in_degrees) {
    tears->layer_turn = span.turn;
  } else {
    tears->degrees = Tears::Degrees::in_between;
    tears->to_degrees = resolve_transformation(route.crs, base, route.extent);
    tears->from_degrees =
        resolve_transformation(base, target, {{-span.turn / 2, span.turn / 2}, latitudes});
    tears->longest_segment = kLongestSegmentMetres / metres_per_unit(*route.crs);
  }
  tears->from_map = inverse_if_any(target, base, image.samples);
  // Most projections are torn opposite their central meridian, and there the cut can be exact.
  span.west = central_meridian(*target) * span.turn / 360 - span.turn / 2;
  span.inset = span.turn * 1e-11;  // Under half a millimetre.
  const Transformation& degrees_to_map = in_degrees ? route.to_map : tears->from_degrees;
  const bool is_torn_there = tears_at(span.west, span.turn, span.turn / 12, degrees_to_map);
  if (is_torn_there) tears->intact = intact_in_projection(span);
  span.jumps = is_torn_there && in_degrees && !options.wrap_dateline ? Jumps::as_projected
                                                                     : Jumps::short_way;
  tears->domain = std::make_shared<source::Domain>(
      Box{{span.west + span.inset, span.east() - span.inset}, latitudes});
  tears->map_centimetre = 0.01 / metres_per_unit(*target);
  const Range uncapped = latitudes_outside_caps(span.turn);
  if (stretches_pole(latitudes.min, *tears, degrees_to_map))
    tears->clear_of_poles.min = uncapped.min;
  if (stretches_pole(latitudes.max, *tears, degrees_to_map))
    tears->clear_of_poles.max = uncapped.max;
  tears->only_counts = options.compatible;
  return tears;
}

std::shared_ptr<const Tears> tears_of_geographic(const GridRequest& options, const Route& route,
                                                 const Georeference& raster) {
  const auto tears = std::make_shared<Tears>();
  tears->degrees = Tears::Degrees::on_map;
  source::LongitudeSpan& span = tears->span;
  span.turn = full_turn(*raster.crs);
  const double pixel = std::abs(raster.from_pixel.xx);
  const Range centres = longitudes_of(raster, 0.5);
  // Many climate grids run from -180.5 to 179.5, and what is measured beyond that has a cell too.
  const bool is_one_turn = options.needs_plain_grid &&
                           std::abs(centres.size() + pixel - span.turn) < pixel / 1000 &&
                           std::abs(centres.centre()) > pixel / 1000;
  const bool is_usual =
      !is_one_turn && Range{-span.turn / 2, span.turn / 2}.padded(pixel).holds(centres);
  span.west = (is_usual ? 0 : centres.centre()) - span.turn / 2;
  tears->intact = {span.west, span.east()};

  // -te_srs with west above east asks for a map across the antimeridian.
  const bool wraps = options.wrap_dateline || (options.extent && !options.extent_crs.empty() &&
                                               options.extent->x.size() < 0);
  const bool in_degrees = !route.crs || x_is_longitude(*route.crs);
  const bool is_transformed = route.to_map.kind != Transformation::Kind::none;
  if (in_degrees) tears->layer_turn = route.crs ? full_turn(*route.crs) : span.turn;
  if (wraps || is_transformed) span.jumps = Jumps::short_way;
  if (is_transformed && !(wraps && in_degrees))
    tears->longest_segment = kLongestSegmentMetres / metres_per_unit(*route.crs);
  if (!wraps) {
    // What lies on the raster stays where it is, and so does what overshoots 180 by a rounding.
    tears->intact = tears->intact.padded(span.turn * 1e-8);
    tears->intact.add(longitudes_of(raster, 0));
    // A raster of over a turn shows some places twice, so moving a part could take it out of view.
    if (centres.size() > span.turn + 2 * pixel) tears->intact = Box::everything().x;
  }

  const std::optional<Box> degrees =
      is_transformed
          ? project::transformed_box(route.extent, route.to_map.make_sampler(), kTearSamples)
          : route.extent;
  const bool stays = degrees && tears->intact.holds(degrees->x);
  if (stays && degrees->x.size() <= span.turn / 2) return nullptr;
  tears->only_counts = options.compatible || (stays && span.jumps == Jumps::as_written);
  return tears;
}

}  // namespace spt
