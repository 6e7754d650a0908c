#include "lib/grid/placement.h"

#include "lib/gdal/guard.h"
#include "lib/grid/grid.h"
#include "lib/grid/pixel_transformer.h"
#include "lib/raster/input.h"

namespace spt {
namespace {

// More than any datum shift moves a point.
constexpr double kDatumSlackMetres = 2000;

Georeference grid_like(const std::string& path) {
  const GDALDatasetUniquePtr dataset = open_raster(path, false);
  if (!geotransform_of(*dataset))
    throw UsageError(path, ": -like needs a raster with a geotransform. Make one with gdalwarp");
  return Georeference::of(*dataset);
}

void warn_of_missing_crs(const GridRequest& options, const std::vector<SourceLayer>& layers,
                         const Crs& raster) {
  const auto odd = std::ranges::find_if(layers, [&](const SourceLayer& layer) {
    return (layer.crs == nullptr) != (raster == nullptr);
  });
  if (odd == layers.end() || !options.transformer_options.empty()) return;
  warn(options.source, ", layer ", odd->name, " has ", describe(odd->crs.get()),
       " but the raster has ", describe(raster.get()), ", so coordinates are used as they are",
       raster ? ". If they differ, give the source's CRS with -s_srs" : "");
}

// Returns whether the transformations now lead straight to pixels.
bool apply_transformer_options(const GridRequest& options, const std::vector<SourceLayer>& layers,
                               const Georeference& raster, GDALDataset* existing,
                               std::vector<Transformation>& transformations) {
  const CPLStringList list = to_string_list(options.transformer_options);
  const bool only_names_crs = list.size() == 1 && list.FetchNameValue("SRC_SRS") != nullptr &&
                              raster.crs && std::ranges::all_of(transformations, [](const auto& t) {
                                return t.kind == Transformation::Kind::none;
                              });
  if (only_names_crs) {
    const Crs from = parse_crs(list.FetchNameValue("SRC_SRS"), "-to SRC_SRS");
    for (std::size_t i = 0; i < layers.size(); ++i)
      transformations[i] =
          resolve_transformation(from, raster.crs, layers[i].features.layer().extent.box);
    return false;
  }
  refuse_if(options.needs_plain_grid || options.wrap_dateline,
            "-merge length and -wrapdateline need a plain grid, without -to, ground control points "
            "or RPCs");
  for (Transformation& transformation : transformations)
    transformation = then_to_pixels(transformation, raster, existing, options.transformer_options);
  return true;
}

// Whether the two sides of a meridian land far apart on the map.
bool tears_at(double longitude, double turn, double latitude,
              const Transformation& transformation) {
  const double step = turn * 1e-9;
  std::array<double, 3> x = {longitude + step, longitude + turn - step, longitude + turn / 360};
  std::array<double, 3> y = {latitude, latitude, latitude};
  transformation.make_transformer()(x.data(), y.data(), x.size());
  return std::hypot(x[1] - x[0], y[1] - y[0]) > std::hypot(x[2] - x[0], y[2] - y[0]);
}

// The range of the longitudes of the pixels' centres.
Range longitudes_of(const Georeference& raster) {
  Range shown;
  shown.add(raster.from_pixel({0.5, 0.5}).x);
  shown.add(raster.from_pixel({raster.width - 0.5, raster.height - 0.5}).x);
  return shown;
}

// The whole turn of longitudes that a geographic raster shows: -180 to 180 unless it reaches
// beyond.
source::LongitudeSpan span_of(const Georeference& raster) {
  const double turn = full_turn(*raster.crs);
  const Range shown = longitudes_of(raster);
  const bool usual = Range{-turn / 2, turn / 2}.padded(std::abs(raster.from_pixel.xx)).holds(shown);
  return {usual ? -turn / 2 : shown.centre() - turn / 2, turn};
}

std::optional<source::Dateline> dateline_of(const GridRequest& options, const Georeference& raster,
                                            const SourceLayer& layer,
                                            const Transformation& transformation) {
  const Crs& target = raster.crs;
  if (target && x_is_longitude(*target)) {
    const source::LongitudeSpan span = span_of(raster);
    const bool transformed = transformation.kind != Transformation::Kind::none;
    // -te_srs with west above east asks for a map across the antimeridian.
    const bool wrap = options.wrap_dateline || (options.extent && !options.extent_crs.empty() &&
                                                options.extent->x.size() < 0);
    const Range data = transformed ? Range{-span.turn / 2, span.turn / 2} : layer.box().x;
    const Range shown = longitudes_of(raster);
    if (!wrap && !data.empty() &&
        ((shown.max > span.turn / 2 + 1 && data.min + span.turn < shown.max) ||
         (shown.min < -span.turn / 2 - 1 && data.max - span.turn > shown.min))) {
      warn("The raster reaches beyond the antimeridian, where layer ", layer.name,
           " is not drawn. Add -wrapdateline to draw it there");
    }
    return source::Dateline{span, transformed, wrap};
  }
  if (!layer.crs || !x_is_longitude(*layer.crs) ||
      transformation.kind == Transformation::Kind::none) {
    if (!options.wrap_dateline) return std::nullopt;
    if (!layer.crs && !target)
      throw UsageError(options.source,
                       " has no CRS, so -wrapdateline cannot tell where the antimeridian is. Give "
                       "one with -s_srs");
    warn("-wrapdateline does nothing for layer ", layer.name,
         ", because neither it nor the raster is in longitude and latitude");
    return std::nullopt;
  }
  // A projection is torn, if anywhere, opposite its central meridian.
  const double turn = full_turn(*layer.crs);
  const double centre = target->GetNormProjParm(
      SRS_PP_CENTRAL_MERIDIAN, target->GetNormProjParm(SRS_PP_LONGITUDE_OF_CENTER, 0));
  const double west = centre * turn / 360 - turn / 2;
  const double latitude = std::clamp(layer.box().y.centre(), -turn / 5, turn / 5);
  if (!tears_at(west, turn, latitude, transformation)) return std::nullopt;
  return source::Dateline{{west, turn, true}, false, options.wrap_dateline};
}

}  // namespace

Placement place(const GridRequest& options, std::vector<SourceLayer>& layers, GDALDataset* existing,
                const Notify& notify) {
  Georeference raster;
  const bool given = existing != nullptr || !options.like.empty();
  if (given) {
    raster = existing != nullptr ? Georeference::of(*existing) : grid_like(options.like);
    warn_of_missing_crs(options, layers, raster.crs);
  }
  const Crs crs = given ? raster.crs : choose_target_crs(options, layers, notify);
  std::vector<Transformation> ways(layers.size());
  for (std::size_t i = 0; i < layers.size() && options.assigned_crs.empty(); ++i)
    ways[i] = resolve_transformation(layers[i].crs, crs, layers[i].box());
  if (!given)
    raster = options.compatible ? compatible_grid(options, layers, crs)
                                : own_grid(options, layers, ways, crs);
  const bool has_other_georeferencing =
      existing != nullptr && !geotransform_of(*existing) &&
      (existing->GetGCPCount() > 0 || existing->GetMetadata("RPC") != nullptr);
  const bool to_pixels = (!options.transformer_options.empty() || has_other_georeferencing) &&
                         apply_transformer_options(options, layers, raster, existing, ways);

  Placement placement = {
      raster,
      {raster.width, raster.height, to_pixels ? kNorthUpPixels : raster.to_pixel()},
      to_pixels ? kNorthUpPixels : raster.from_pixel,
      {}};
  for (std::size_t i = 0; i < layers.size(); ++i) {
    source::PlacedLayer placed = {layers[i].features, ways[i]};
    if (ways[i].kind == Transformation::Kind::proj) {
      // Nothing is known of a transformer to pixels, so none of its blocks is culled.
      placed.slack = to_pixels ? kInfinity : kDatumSlackMetres / metres_per_unit(*raster.crs);
    }
    if (!to_pixels) placed.dateline = dateline_of(options, raster, layers[i], ways[i]);
    placement.layers.push_back(std::move(placed));
  }
  return placement;
}

}  // namespace spt
