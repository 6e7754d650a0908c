#include "lib/burn/plan.h"

#include "core/burn/pixel_layout.h"
#include "driver/schema_conversion.h"
#include "lib/drawing/long_edges.h"
#include "lib/gdal/guard.h"
#include "lib/vector/repair.h"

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

double greatest_width_of(const BurnPlan& plan) {
  const std::optional<Width>& width = plan.options.width;
  return !width ? 0 : width->field.empty() ? width->amount : plan.input->greatest_field_width;
}

void choose_measure(const BurnPlan& plan, burn::Drawing& drawing) {
  using burn::Measure;
  const MergeMode mode = plan.options.merge_mode();
  drawing.rule = burn::LineRule::length;
  drawing.from_pixel = plan.placement.map_from_pixel;
  drawing.measure = mode == MergeMode::length   ? Measure::none
                    : mode == MergeMode::area   ? Measure::area
                    : mode == MergeMode::spread ? Measure::fraction
                                                : Measure::share;
  drawing.shares_ground = drawing.measure == Measure::share ? plan.options.measuring.on_ground
                                                            : !drawing.metric.is_plane();
  drawing.ranks_by_weight = mode == MergeMode::largest;
}

burn::Drawing drawing_of(const BurnPlan& plan, const Notify& notify) {
  using enum format::PartKind;
  const BurnOptions& options = plan.options;
  const unsigned kinds = kinds_of_parts(plan.layers);
  burn::Drawing drawing;
  drawing.grid = plan.placement.grid;
  drawing.values_from_z = options.use_z && options.merge != MergeMode::count;
  drawing.outlines = !options.has_value() && !options.invert && !options.measures_polygons() &&
                     (kinds & (bit_of(point) | bit_of(line))) != 0;
  drawing.gdal_add = options.add && !options.merge && !options.width;
  if (options.all_touched) drawing.rule = burn::LineRule::touched;
  if (plan.metric) drawing.metric = plan.metric->get();
  if (options.width) use_width(*options.width, greatest_width_of(plan), drawing);
  if (options.measures()) {
    choose_measure(plan, drawing);
    const bool takes_only_polygons =
        options.measures_polygons() && options.merge != MergeMode::spread;
    if (takes_only_polygons && (kinds & bit_of(outer_ring)) != 0 &&
        (kinds & (bit_of(point) | bit_of(line))) != 0)
      notify("Lines and points have no area, and are left out.");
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
  tuning = tuning_for(options.resources, options.source.open);
  if (!updating) raster = new_raster_for(options);
  double seconds = 0;
  for (const SourceLayer& layer : layers)
    seconds += least_drawing_seconds(options, layer.features.layer());
  if (!updating && use == Use::whole) expect_drawing(options, seconds, device);

  const std::lock_guard lock(input->gdal_turn);
  if (compatible && !updating && input->source.has_several_inputs()) require_one_crs(*this);
  GridRequest request = grid_request(options, compatible);
  (options.has_metres_of_width() ? request.margin_metres : request.margin_pixels) =
      greatest_width_of(*this) / 2;
  placement = place(request, layers, existing, notify, &input->maps);
  crs_name = describe(placement.raster.crs.get());
  if (request.needs_plain_grid)
    metric.emplace(placement, MapMetric::Request{options.measuring.on_ground,
                                                 options.merge == MergeMode::spread});
  if (options.measures_polygons()) {
    const auto repairs = repairs_by_geos(options.measuring.validates, options.source.name);
    for (source::PlacedLayer& layer : placement.layers) layer.repairs = repairs;
  }
  drawing = drawing_of(*this, notify);
  values.emplace(options, compatible, updating, layers,
                 input->classes ? &*input->classes : nullptr);
  const Grid& grid = placement.grid;
  window = options.window.value_or(Window{0, 0, grid.width, grid.height});
  if (window.right > grid.width || window.bottom > grid.height)
    throw UsageError("-window reaches beyond the grid, which has ", grid.width, " x ", grid.height,
                     " pixels");
  const bool is_area = options.merge == MergeMode::area;
  const bool is_in_metres = is_area || options.merge == MergeMode::length;
  if ((is_in_metres || options.has_metres_of_width()) && !options.measuring.on_ground)
    warn_of_distortion(placement, window, is_area ? Quantity::areas : Quantity::lengths);
  if (options.measures_polygons() && use != Use::chips)
    warn_of_long_edges(options.source.name, placement);
  if (updating) return;

  raster.tidy_defaults = !compatible;
  raster.place = placement.raster.part(window);
  values->describe_new_raster(raster);
  if ((options.merge == MergeMode::spread || options.merge == MergeMode::coverage) &&
      !options.codes && GDALDataTypeIsInteger(raster.type) != 0)
    warn(
        "Each cell is rounded to a whole number, so totals are not kept. Use -ot Float32 or "
        "Float64");
  if (is_in_metres && placement.raster.crs && !options.has_value())
    raster.unit = is_area ? "m2" : "m";
  if (options.merge == MergeMode::coverage && !options.has_value()) raster.unit = "1";
  // A pixel takes a flag and about three words in each band of the canvas, which has three quarters
  // of a tile's memory. In the rest it takes a double for each band that shares its raster block.
  const std::size_t canvas_bytes =
      values->canvas_bands() * (values->only_covers() ? 1 : 1 + 3 * sizeof(std::uint64_t));
  const std::size_t cell_bytes =
      sizeof(double) * (raster.has_named_bands() ? 1 : raster.band_names.size());
  raster.most_block_pixels = tile_bytes(options.resources) / 4 /
                             std::max(divide_up<std::size_t>(canvas_bytes, 3), cell_bytes);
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
