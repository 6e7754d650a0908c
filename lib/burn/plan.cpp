#include "lib/burn/plan.h"

#include "core/burn/pixel_layout.h"
#include "core/project/constants.h"
#include "driver/schema_conversion.h"

namespace spt {
namespace {

// gdal_rasterize unites the extents of layers without reprojecting them.
void require_one_crs(const BurnPlan& plan) {
  const Crs& first = plan.layers.front().crs;
  for (const SourceLayer& layer : plan.layers) {
    if (!first || !layer.crs || same_crs(*first, *layer.crs)) continue;
    throw UsageError(plan.options.source.name, ": layer ", layer.name, " is in ",
                     describe(layer.crs.get()), ", and layer ", plan.layers.front().name, " in ",
                     describe(first.get()), ". Choose the raster's CRS with -t_srs");
  }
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

RasterSpec new_raster_for(const BurnOptions& options) {
  if (!options.bands.empty()) {
    throw UsageError("-b chooses bands of an existing raster, and ",
                     options.output.name.empty() ? "this one" : options.output.name,
                     " would be new. Give one -burn value for each band instead");
  }
  return RasterSpec::of(options.output, options.resources);
}

BurnPlan::BurnPlan(BurnOptions given, std::shared_ptr<BurnInput> read, GDALDataset* existing,
                   Use purpose, const Notify& notify)
    : options(std::move(given)),
      input(std::move(read)),
      use(purpose),
      updating(existing != nullptr),
      compatible(options.is_compatible(updating)),
      device(options.resources.device),
      layers(input->layers) {
  Resources& resources = options.resources;
  resources.threads = resources.thread_count();
  const std::size_t held = std::min(input->source.held_bytes(), spool_bytes(resources));
  resources.working_megabytes = divide_up<std::size_t>(resources.working_bytes() - held, 1 << 20);
  tuning = tuning_for(options);
  if (!updating) raster = new_raster_for(options);
  double seconds = 0;
  for (const SourceLayer& layer : layers)
    seconds += least_drawing_seconds(options, layer.features.layer());
  if (!updating && use == Use::whole) expect_drawing(options, seconds, device);

  const std::lock_guard lock(input->gdal_turn);
  if (compatible && !updating && input->source.has_several_inputs()) require_one_crs(*this);
  placement = place(grid_request(options, compatible), layers, existing, notify, &input->maps);
  crs_name = describe(placement.raster.crs.get());
  drawing = drawing_of(*this, notify);
  values.emplace(options, compatible, updating, layers,
                 input->classes ? &*input->classes : nullptr);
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

RasterSpec BurnPlan::raster_of(const Window& part) const {
  RasterSpec spec = raster;
  spec.place = placement.raster.part(part);
  const std::lock_guard lock(input->gdal_turn);
  spec.place.crs = copy_crs(spec.place.crs.get());
  return spec;
}

std::string BurnPlan::source_state() const {
  const std::lock_guard lock(input->gdal_turn);
  std::string state = cat(options.source.where, '\n', options.source.sql);
  for (const SourceLayer& layer : layers)
    state += cat('\n', layer.features.state(), ' ', driver::to_crs(layer.crs.get()).wkt);
  return state;
}

}  // namespace spt
