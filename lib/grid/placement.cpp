#include "lib/grid/placement.h"

#include "core/burn/pixel_layout.h"
#include "core/project/constants.h"
#include "lib/gdal/guard.h"
#include "lib/grid/grid.h"
#include "lib/grid/pixel_transformer.h"
#include "lib/grid/target_crs.h"
#include "lib/vector/input.h"

namespace spt::apps {
namespace {

// More than any datum shift moves a point.
constexpr double kDatumSlackMetres = 2000;

bool has_geotransform(GDALDataset& dataset) {
  std::array<double, 6> unused{};
  return GDALGetGeoTransform(&dataset, unused.data()) == CE_None;
}

Georeference grid_like(const std::string& path) {
  const GDALDatasetUniquePtr dataset = open_raster(path, false);
  if (!has_geotransform(*dataset))
    throw UsageError(path, ": -like needs a raster with a geotransform. Make one with gdalwarp");
  return Georeference::of(*dataset);
}

void warn_of_missing_crs(const BurnOptions& options, const std::vector<SourceLayer>& layers,
                         const Crs& raster) {
  const auto odd = std::ranges::find_if(layers, [&](const SourceLayer& layer) {
    return (layer.crs == nullptr) != (raster == nullptr);
  });
  if (odd == layers.end() || !options.transformer_options.empty()) return;
  driver::warn(options.source, ", layer ", odd->name, " has ", describe(odd->crs.get()),
               " but the raster has ", describe(raster.get()),
               ", so coordinates are used as they are",
               raster ? ". If they differ, give the source's CRS with -s_srs" : "");
}

void apply_transformer_options(const BurnOptions& options, const std::vector<SourceLayer>& layers,
                               GDALDataset* existing, Placement& placement) {
  const CPLStringList list = to_string_list(options.transformer_options);
  const bool only_names_crs =
      list.size() == 1 && list.FetchNameValue("SRC_SRS") != nullptr && placement.raster.crs &&
      std::ranges::all_of(placement.transformations,
                          [](const auto& t) { return t.kind == Transformation::Kind::none; });
  if (only_names_crs) {
    const Crs from = parse_crs(list.FetchNameValue("SRC_SRS"), "-to SRC_SRS");
    for (std::size_t i = 0; i < layers.size(); ++i) {
      placement.transformations[i] =
          resolve_transformation(from, placement.raster.crs, layers[i].features->extent.box);
    }
    return;
  }
  if (options.merge == MergeMode::length || options.wrap_dateline) {
    throw UsageError(
        "-merge length and -wrapdateline need a plain grid, without -to, ground control points or "
        "RPCs");
  }
  for (Transformation& transformation : placement.transformations) {
    transformation =
        then_to_pixels(transformation, placement.raster, existing, options.transformer_options);
  }
  placement.map_from_pixel = kNorthUpPixels;
  placement.leads_to_pixels = true;
}

burn::Metric metric_of(const Georeference& raster) {
  const OGRSpatialReference* crs = raster.crs.get();
  burn::Metric metric;
  double unit = crs != nullptr ? crs->GetLinearUnits() : 1;
  if (crs != nullptr && crs->IsGeographic() != 0) {
    unit = 2 * project::kPi / full_turn(*crs);
    metric.semi_major = crs->GetSemiMajor();
    metric.eccentricity_squared = crs->GetSquaredEccentricity();
  }
  const burn::Affine& a = raster.from_pixel;
  metric.from_pixel = {a.x0 * unit, a.xx * unit, a.xy * unit,
                       a.y0 * unit, a.yx * unit, a.yy * unit};
  metric.quantum_exponent = burn::length_quantum_exponent(metric);
  return metric;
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

// Of the pixel centres.
Range longitudes_of(const Georeference& raster) {
  Range shown;
  shown.add(raster.from_pixel({0.5, 0.5}).x);
  shown.add(raster.from_pixel({raster.width - 0.5, raster.height - 0.5}).x);
  return shown;
}

// The whole turn of longitudes that a geographic raster shows: -180 to 180 unless it reaches
// beyond.
burn::LongitudeSpan span_of(const Georeference& raster) {
  const double turn = full_turn(*raster.crs);
  const Range shown = longitudes_of(raster);
  const bool usual = Range{-turn / 2, turn / 2}.padded(std::abs(raster.from_pixel.xx)).holds(shown);
  return {usual ? -turn / 2 : shown.centre() - turn / 2, turn};
}

std::optional<burn::Seam> seam_of(const BurnOptions& options, const Placement& placement,
                                  const SourceLayer& layer, const Transformation& transformation) {
  const Crs& target = placement.raster.crs;
  if (placement.leads_to_pixels) return std::nullopt;
  if (target && x_is_longitude(*target)) {
    const burn::LongitudeSpan span = span_of(placement.raster);
    const bool transformed = transformation.kind != Transformation::Kind::none;
    // -te_srs with west above east asks for a map across the antimeridian.
    const bool wrap = options.wrap_dateline || (options.extent && !options.extent_crs.empty() &&
                                                options.extent->x.size() < 0);
    const Range data =
        transformed ? Range{-span.turn / 2, span.turn / 2} : layer.unfiltered->extent.box.x;
    const Range shown = longitudes_of(placement.raster);
    if (!wrap && !data.empty() &&
        ((shown.max > span.turn / 2 + 1 && data.min + span.turn < shown.max) ||
         (shown.min < -span.turn / 2 - 1 && data.max - span.turn > shown.min))) {
      driver::warn("The raster reaches beyond the antimeridian, where layer ", layer.name,
                   " is not drawn. Add -wrapdateline to draw it there");
    }
    return burn::Seam{span, transformed, wrap};
  }
  if (!layer.crs || !x_is_longitude(*layer.crs) ||
      transformation.kind == Transformation::Kind::none) {
    if (!options.wrap_dateline) return std::nullopt;
    if (!layer.crs && !target)
      throw UsageError(options.source,
                       " has no CRS, so -wrapdateline cannot tell where the antimeridian is. Give "
                       "one with -s_srs");
    driver::warn("-wrapdateline does nothing for layer ", layer.name,
                 ", because neither it nor the raster is in longitude and latitude");
    return std::nullopt;
  }
  // A projection is torn, if anywhere, opposite its central meridian.
  const double turn = full_turn(*layer.crs);
  const double centre = target->GetNormProjParm(
      SRS_PP_CENTRAL_MERIDIAN, target->GetNormProjParm(SRS_PP_LONGITUDE_OF_CENTER, 0));
  const double west = centre * turn / 360 - turn / 2;
  const double latitude = std::clamp(layer.unfiltered->extent.box.y.centre(), -turn / 5, turn / 5);
  if (!tears_at(west, turn, latitude, transformation)) return std::nullopt;
  return burn::Seam{{west, turn, true}, false, options.wrap_dateline};
}

bool draws_outlines(const BurnOptions& options, const std::vector<SourceLayer>& layers) {
  constexpr unsigned kThin = bit_of(format::PartKind::point) | bit_of(format::PartKind::line);
  return !options.has_value() && !options.invert && (kinds_of_parts(layers) & kThin) != 0;
}

}  // namespace

Placement place(const BurnOptions& options, bool compatible, std::vector<SourceLayer>& layers,
                GDALDataset* existing, unsigned threads, const Notify& notify) {
  Placement placement;
  const bool given = existing != nullptr || !options.like.empty();
  if (given) {
    placement.raster = existing != nullptr ? Georeference::of(*existing) : grid_like(options.like);
    warn_of_missing_crs(options, layers, placement.raster.crs);
  }
  const Crs crs =
      given ? placement.raster.crs : choose_target_crs(options, compatible, layers, notify);
  for (const SourceLayer& layer : layers) {
    placement.transformations.push_back(resolve_transformation(
        options.assigned_crs.empty() ? layer.crs : nullptr, crs, layer.unfiltered->extent.box));
  }
  if (!given) {
    placement.raster = compatible
                           ? compatible_grid(options, layers, crs)
                           : own_grid(options, layers, placement.transformations, crs, threads);
  }
  placement.map_from_pixel = placement.raster.from_pixel;
  const bool has_other_georeferencing =
      existing != nullptr && !has_geotransform(*existing) &&
      (existing->GetGCPCount() > 0 || existing->GetMetadata("RPC") != nullptr);
  if (!options.transformer_options.empty() || has_other_georeferencing)
    apply_transformer_options(options, layers, existing, placement);
  if (options.merge && options.merge != MergeMode::length && draws_outlines(options, layers) &&
      (kinds_of_parts(layers) & bit_of(format::PartKind::outer_ring)) != 0) {
    notify("Polygons are drawn as outlines, as there are lines or points too. -burn 1 fills them.");
  }
  return placement;
}

burn::LayerJob geometry_job(const BurnOptions& options, const Placement& placement,
                            const std::vector<SourceLayer>& layers, std::size_t layer) {
  const Transformation& transformation = placement.transformations[layer];
  const Georeference& raster = placement.raster;
  burn::LayerJob job;
  job.reader = layers[layer].features.reader;
  job.layer = layers[layer].features.index;
  job.make_foreign_transformer = transformation.make_foreign;
  if (placement.leads_to_pixels) {
    job.foreign_slack = kInfinity;  // Nothing is known of such a transformer, so nothing is culled.
  } else if (transformation.make_foreign) {
    job.foreign_slack = kDatumSlackMetres / metres_per_unit(*raster.crs);
  }
  job.seam = seam_of(options, placement, layers[layer], transformation);
  job.outlines = draws_outlines(options, layers);

  burn::Drawing& drawing = job.drawing;
  drawing.pipeline = transformation.pipeline;
  drawing.grid = {raster.width, raster.height,
                  placement.leads_to_pixels ? kNorthUpPixels : raster.to_pixel()};
  drawing.values_from_z = options.use_z && options.merge != MergeMode::count;
  drawing.gdal_add = options.add && !options.merge;
  if (options.all_touched) drawing.rule = burn::LineRule::touched;
  if (options.merge == MergeMode::length) {
    drawing.rule = burn::LineRule::length;
    drawing.metric = metric_of(raster);
  }
  return job;
}

}  // namespace spt::apps
