#include "lib/grid/target_crs.h"

#include "lib/gdal/guard.h"

namespace spt {
namespace {

constexpr double kMaxUtmSpan = 90;  // Degrees of longitude.

bool has_points(const SourceLayer& layer) {
  return !layer.box().empty();
}

// The bounds of `box` in degrees east and north on its own datum. East may exceed 180.
std::optional<Box> in_degrees(const Box& box, const OGRSpatialReference& crs) {
  const Crs base = geographic_base(crs);
  if (!base) return std::nullopt;
  std::optional<Box> bounds = x_is_longitude(crs) ? box : Box{box.y, box.x};
  if (crs.IsGeographic() == 0) bounds = transform_bounds(box, crs, *base);
  if (!bounds) return std::nullopt;
  const double factor = 360 / full_turn(*base);
  for (double* edge : {&bounds->x.min, &bounds->x.max, &bounds->y.min, &bounds->y.max})
    *edge *= factor;
  if (bounds->x.max < bounds->x.min) bounds->x.max += 360;
  return bounds;
}

Box region_of(const GridRequest& options, const std::vector<SourceLayer>& layers) {
  if (options.extent && !options.extent_crs.empty()) {
    if (const auto asked = in_degrees(*options.extent, *parse_crs(options.extent_crs, "-te_srs")))
      return *asked;
    throw UsageError("-te cannot be placed on the Earth. Check it and -te_srs");
  }
  Box region;
  for (const SourceLayer& layer : layers) {
    if (!has_points(layer)) continue;
    std::optional<Box> box = in_degrees(compact_extent(layer), *layer.crs);
    if (!box || !box->y.meets({-90, 90}) || !box->x.meets({-360, 360})) {
      const Box& extent = layer.box();
      throw UsageError(
          options.source, ", layer ", layer.name,
          ": nothing can be projected, so its CRS is probably wrong: coordinates such as (",
          extent.x.min, ", ", extent.y.min, ") do not fit ", describe(layer.crs.get()),
          ". Give the right CRS with -s_srs");
    }
    const double turns =
        region.empty() ? 0 : std::round((region.x.centre() - box->x.centre()) / 360);
    region.add(Box{{box->x.min + 360 * turns, box->x.max + 360 * turns}, box->y});
  }
  return region;
}

Crs utm_for(const Box& region, const Crs& source, const GridRequest& options) {
  if (region.empty())
    throw UsageError(options.source,
                     ": there are no points to choose a UTM zone by. Name a CRS with -t_srs");
  const Crs base = geographic_base(*source);
  if (!base)
    throw UsageError(options.source, ": ", describe(source.get()),
                     " is not tied to the Earth, so it has no UTM zone");
  return utm_zone_at(*base,
                     {region.x.centre(),
                      Range{std::max(region.y.min, -90.0), std::min(region.y.max, 90.0)}.centre()});
}

Crs automatic_crs(const GridRequest& options, const std::vector<SourceLayer>& layers,
                  const Crs& first, const Notify& notify) {
  for (const SourceLayer& layer : layers) {
    if (layer.crs->IsGeographic() != 0 || !has_points(layer)) continue;
    notify(cat("The data is projected already, and stays in ", describe(layer.crs.get()),
               ". -t_srs reprojects it."));
    return layer.crs;
  }
  const Box region = region_of(options, layers);
  if (region.empty()) return first;
  if (region.x.size() <= kMaxUtmSpan) return utm_for(region, first, options);
  notify(cat("The data spans ", std::min(360.0, std::round(region.x.size())),
             " degrees of longitude, too wide for a UTM zone, and stays in ", describe(first.get()),
             ". To map one region, add its bounds, such as -te -125 24 -66 50 -te_srs EPSG:4326 "
             "-t_srs utm"));
  return first;
}

void warn_if_reprojection_was_meant(const GridRequest& options, const Crs& source,
                                    const Crs& label) {
  if (!source || same_crs(*source, *label) || !options.transformer_options.empty()) return;
  warn(options.source, " is in ", describe(source.get()), ", and -a_srs only labels the output as ",
       describe(label.get()), " without reprojecting. To reproject, use -t_srs instead");
}

}  // namespace

Box compact_extent(const SourceLayer& layer) {
  const format::Extent& extent = layer.extent();
  if (!layer.crs || !x_is_longitude(*layer.crs)) return extent.box;
  const double turn = full_turn(*layer.crs);
  const Range across = {extent.east_of_zero, extent.west_of_zero + turn};
  // The corners of a world map make a range of no width, and x beyond half a turn is not in this
  // range.
  const bool narrower = across.size() > 0 && across.size() < extent.box.x.size() &&
                        across.size() < turn / 2 &&
                        Range{-turn / 2, turn / 2}.padded(1e-6).holds(extent.box.x);
  return {narrower ? across : extent.box.x, extent.box.y};
}

Crs choose_target_crs(const GridRequest& options, std::vector<SourceLayer>& layers,
                      const Notify& notify) {
  const auto labelled =
      std::ranges::find_if(layers, [](const SourceLayer& layer) { return layer.crs != nullptr; });
  Crs first = labelled == layers.end() ? nullptr : labelled->crs;
  if (!options.assigned_crs.empty()) {
    Crs label = parse_crs(options.assigned_crs, "-a_srs");
    warn_if_reprojection_was_meant(options, first, label);
    return label;
  }
  if (options.compatible) return first;

  const bool automatic = options.target_crs.empty() && !options.resolution &&
                         (!options.extent || !options.extent_crs.empty());
  if (!first) {
    if (!options.target_crs.empty() || !options.extent_crs.empty()) {
      throw UsageError(options.source,
                       " has no CRS, so it cannot be reprojected. Say what it is in with -s_srs");
    }
    if (automatic) notify("The data has no CRS, and stays as it is. -s_srs gives it one.");
    return nullptr;
  }
  for (SourceLayer& layer : layers) {
    if (layer.crs) continue;
    layer.crs = first;
    if (!has_points(layer)) continue;
    warn(options.source, ", layer ", layer.name, " has no CRS, and is taken to be in ",
         describe(first.get()), ". If it is not, take it alone with -l and -s_srs");
  }
  if (automatic) return automatic_crs(options, layers, first, notify);
  if (options.wants_utm()) return utm_for(region_of(options, layers), first, options);
  return options.target_crs.empty() ? first : parse_crs(options.target_crs, "-t_srs");
}

}  // namespace spt
