#include "lib/burn/plan.h"

#include "core/burn/pixel_layout.h"
#include "core/common/stopwatch.h"
#include "core/project/constants.h"
#include "driver/schema_conversion.h"

namespace spt {
namespace {

// The share of the progress bar that reading takes, when the source is not a triple.
constexpr double kSpoolingShare = 0.7;

LayerNeeds needs_of(const BurnPlan& plan, BurnPlan::Use use) {
  const BurnOptions& options = plan.options;
  const bool follows_data = !plan.updating && options.grid.follows_data();
  const bool derives_size = options.grid.size && std::ranges::count(*options.grid.size, 0) > 0;
  LayerNeeds needs = {.value_field = options.attribute,
                      .band_field = options.by ? options.by->field : "",
                      .declared_extent = plan.compatible && (follows_data || derives_size),
                      .unfiltered = !plan.compatible &&
                                    (follows_data || (options.by && options.by->values.empty())),
                      .resources = options.resources,
                      .output = options.output.name};
  // Several readers cut a layer into other blocks than one does, which source_state() would show.
  if (use == BurnPlan::Use::windows) needs.resources.threads = 1;
  return needs;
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
  const Affine& a = raster.from_pixel;
  metric.from_pixel = {a.x0 * unit, a.xx * unit, a.xy * unit,
                       a.y0 * unit, a.yx * unit, a.yy * unit};
  metric.quantum_exponent = burn::length_quantum_exponent(metric);
  return metric;
}

burn::Drawing drawing_of(const BurnPlan& plan, const Notify& notify) {
  using enum format::PartKind;
  const BurnOptions& options = plan.options;
  const unsigned kinds = kinds_of_parts(plan.layers);
  burn::Drawing drawing;
  drawing.grid = plan.placement.grid;
  drawing.values_from_z = options.use_z && options.merge != MergeMode::count;
  drawing.outlines =
      !options.has_value() && !options.invert && (kinds & (bit_of(point) | bit_of(line))) != 0;
  drawing.gdal_add = options.add && !options.merge;
  if (options.all_touched) drawing.rule = burn::LineRule::touched;
  if (options.merge == MergeMode::length) {
    drawing.rule = burn::LineRule::length;
    drawing.metric = metric_of(plan.placement.raster);
  } else if (options.merge && drawing.outlines && (kinds & bit_of(outer_ring)) != 0) {
    notify("Polygons are drawn as outlines, as there are lines or points too. -burn 1 fills them.");
  }
  return drawing;
}

}  // namespace

BurnPlan::BurnPlan(BurnOptions given, std::unique_ptr<VectorSource> opened, GDALDataset* existing,
                   Use use, const Progress& progress, const Notify& notify)
    : options(std::move(given)),
      source(std::move(opened)),
      updating(existing != nullptr),
      compatible(options.is_compatible(updating)),
      device(options.resources.device),
      tuning(tuning_for(options)),
      planning_share(source->is_triple() ? 0 : kSpoolingShare) {
  if (!updating && !options.bands.empty()) {
    throw UsageError("-b chooses bands of an existing raster, and ",
                     options.output.name.empty() ? "this one" : options.output.name,
                     " would be new. Give one -burn value for each band instead");
  }
  if (!updating) raster = RasterSpec::of(options.output, options.resources);
  const Stopwatch reading;
  layers = source->read_layers(needs_of(*this, use), part_of(progress, 0, planning_share), notify);
  read_seconds = reading.seconds();
  if (!updating && use == Use::whole) expect_points(options, stored_points(), device);

  const unsigned threads = options.resources.thread_count();
  GridRequest request = {options.grid, options.source.name, options.output.name, compatible,
                         threads};
  request.needs_plain_grid = options.merge == MergeMode::length;
  request.needs_heights = options.use_z;
  request.transformer_options = options.transformer_options;
  placement = place(request, layers, existing, notify);
  drawing = drawing_of(*this, notify);
  values.emplace(options, compatible, updating, layers, threads);
  const Grid& grid = placement.grid;
  window = options.window.value_or(Window{0, 0, grid.width, grid.height});
  if (window.right > grid.width || window.bottom > grid.height)
    throw UsageError("-window reaches beyond the grid, which has ", grid.width, " x ", grid.height,
                     " pixels");
  if (updating) return;

  raster.tidy_defaults = !compatible;
  raster.place = placement.raster.part(window);
  values->describe_new_raster(raster);
  // A pixel takes a flag and about three words in each band of the canvas, which has three quarters
  // of a tile's memory. In the rest it takes a double for each band that shares its raster block.
  const std::size_t canvas_bytes =
      values->canvas_bands() * (values->only_covers() ? 1 : 1 + 3 * sizeof(std::uint64_t));
  const std::size_t cell_bytes =
      sizeof(double) * (raster.has_named_bands() ? 1 : raster.band_names.size());
  raster.most_block_pixels = tile_bytes(options.resources) / 4 /
                             std::max(divide_up<std::size_t>(canvas_bytes, 3), cell_bytes);
}

std::uint64_t BurnPlan::stored_points() const {
  std::uint64_t points = 0;
  for (const SourceLayer& layer : layers) points += layer.features.layer().counts().points;
  return points;
}

std::string BurnPlan::source_state() const {
  std::string state = cat(options.source.where, '\n', options.source.sql);
  for (const SourceLayer& layer : layers)
    state += cat('\n', layer.features.state(), ' ', driver::to_crs(layer.crs.get()).wkt);
  return state;
}

}  // namespace spt
