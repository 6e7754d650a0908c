#include "lib/burn/plan.h"

#include "core/common/stopwatch.h"
#include "driver/schema_conversion.h"
#include "lib/burn/diagnosis.h"
#include "lib/burn/inversion.h"
#include "lib/runtime/resources.h"
#include "lib/vector/input.h"

namespace spt::apps {
namespace {

// Of the whole burn, when the source is not a triple.
constexpr double kSpoolingShare = 0.7;

void record_work(const burn::Burner& burner, const TileReport& tiles, bool gpu_required,
                 BurnResult& result) {
  const burn::BurnReport& report = burner.report();
  const bool on_gpu = report.gpu_blocks > 0 || gpu_required;
  result.devices = burner.devices();
  result.device = !on_gpu ? "cpu" : report.cpu_blocks > 0 ? "cpu+gpu" : "gpu";
  result.points = report.points - report.lanes.failed_points;
  result.blocks = report.cpu_blocks + report.gpu_blocks;
  result.tiles = tiles.tiles;
  StageTimes& seconds = result.seconds;
  seconds.read = report.read_seconds / result.threads;
  seconds.load = report.lanes.load_seconds / result.threads;
  seconds.convert_and_render = report.lanes.draw_seconds / result.threads;
  seconds.transfer = report.transfer_seconds;
  seconds.write = tiles.write_seconds;
}

}  // namespace

BurnJob::BurnJob(BurnOptions options, Use use, const Progress& progress, const Notify& notify)
    : options_(std::move(options)),
      resources_(Resources::of(options_)),
      output_exists_(options_.open_output != nullptr || raster_exists(options_.output)),
      compatible_(options_.is_compatible(output_exists_)),
      updating_(options_.update || (compatible_ && !options_.describes_new_raster())),
      source_(options_) {
  const Stopwatch watch;
  check_output(options_.output, output_exists_);
  if (updating_) {
    existing_ = options_.open_output != nullptr ? borrowed(*options_.open_output)
                                                : open_raster(options_.output, true);
  }
  GDALDriver* driver = updating_ ? nullptr : &find_raster_driver(options_.format, options_.output);

  planning_share_ = source_.is_triple() ? 0 : kSpoolingShare;
  const Stopwatch reading;
  const bool automatic_extent =
      !updating_ && options_.like.empty() &&
      (!options_.extent || (same_name(options_.target_crs, "utm") && options_.extent_crs.empty()));
  // Several readers cut a layer into other blocks than one does, which source_state() would show.
  const unsigned readers = use == Use::windows ? 1 : resources_.threads;
  layers_ = source_.read_layers({compatible_, automatic_extent, readers},
                                part_of(progress, 0, planning_share_));
  planning_seconds_.read = reading.seconds();
  started_gpu_ =
      !updating_ && use == Use::whole && start_gpu_early(options_, resources_, stored_points());

  placement_ = place(options_, compatible_, layers_, existing_.get(), resources_.threads, notify);
  values_.emplace(options_, compatible_, layers_, resources_.threads);
  const Georeference& grid = placement_.raster;
  window_ = options_.window.value_or(burn::Window{0, 0, grid.width, grid.height});
  if (window_.right > grid.width || window_.bottom > grid.height) {
    throw UsageError("-window reaches beyond the grid, which has ", grid.width, " x ", grid.height,
                     " pixels");
  }
  if (driver != nullptr) plan_raster(*driver);
  for (std::size_t i = 0; i < layers_.size(); ++i)
    geometry_jobs_.push_back(geometry_job(options_, placement_, layers_, i));
  planning_seconds_.total = source_.opening_seconds() + watch.seconds();
  planning_seconds_.startup = planning_seconds_.total - planning_seconds_.read;
}

void BurnJob::check_output(const std::string& path, bool exists) const {
  std::vector<std::string> inputs = source_.files();
  if (!options_.like.empty()) inputs.push_back(options_.like);
  // A GeoPackage that the caller has opened may hold both the features and the raster.
  if (options_.open_output == nullptr) refuse_output_among(inputs, path);
  if (options_.update && !exists)
    throw UsageError(path, ": there is no such raster to update. Leave out -update");
  if (exists && !compatible_ && !updating_ && !options_.overwrite)
    throw UsageError(path, " exists. Add -overwrite to replace it, or -update to burn into it");
  if (!updating_ && !options_.bands.empty())
    throw UsageError("-b chooses bands of an existing raster, and ",
                     path.empty() ? "this one" : path,
                     " would be new. Give one -burn value for each band instead");
}

void BurnJob::check_window_output(const std::string& path) const {
  check_output(path, false);
  if (!options_.overwrite) refuse_existing_output(path);
  if (&find_raster_driver(options_.format, path) != raster_.driver)
    throw UsageError(path, ": the job was planned for a GeoTIFF. Name another format with -of");
}

void BurnJob::plan_raster(GDALDriver& driver) {
  raster_.path = options_.output;
  raster_.driver = &driver;
  raster_.creation_options = options_.creation_options;
  raster_.tidy_defaults = !compatible_;
  raster_.place = placement_.raster.part(window_);
  raster_.threads = resources_.threads;
  values_->describe_new_raster(raster_);
  // For each band: a flag, about three words of a sum, and three copies of a double.
  constexpr std::size_t kBandBytes = 49;
  raster_.most_block_pixels = resources_.tile_bytes / (kBandBytes * raster_.band_names.size());
}

// Every layer is in a triple by now, and its root's checksum covers those of all that it holds.
std::string BurnJob::source_state() const {
  std::string state = cat(options_.where, '\n', options_.sql);
  for (const SourceLayer& layer : layers_) {
    state += cat('\n', layer.features.reader->members().header.current.root_checksum, ' ',
                 layer.features.index, ' ', driver::to_crs(layer.crs.get()).wkt);
  }
  return state;
}

std::uint64_t BurnJob::stored_points() const {
  std::uint64_t points = 0;
  for (const SourceLayer& layer : layers_) points += layer.features->counts().points;
  return points;
}

bool BurnJob::can_reach(const burn::Window& part) {
  if (options_.invert) return true;
  if (!whole_index_) whole_index_.emplace(geometry_jobs_, window_, resources_.threads);
  return !whole_index_->sections(part, resources_.tuning.section_bytes).empty();
}

std::vector<burn::LayerJob> BurnJob::styled_jobs(const Progress& progress) {
  if (!inverted_jobs_.empty()) return inverted_jobs_;
  std::vector<burn::LayerJob> jobs = geometry_jobs_;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    jobs[i].make_styler =
        styler_factory(options_, layers_[i], values_->value_form(), values_->classes());
  }
  if (!options_.invert) return jobs;
  if (options_.layers.empty()) {
    jobs = {inverted(jobs, placement_.map_from_pixel, options_, progress)};
  } else {
    // gdal_rasterize inverts each named layer on its own.
    for (burn::LayerJob& job : jobs)
      job = inverted({&job, 1}, placement_.map_from_pixel, options_, progress);
  }
  return inverted_jobs_ = jobs;
}

BurnResult BurnJob::draw(TileWork& work, RasterOutput& output, const Progress& progress,
                         const Notify& notify) {
  const Stopwatch watch;
  const std::vector<burn::LayerJob> jobs = styled_jobs(progress);
  const burn::BlockIndex index(jobs, work.window, resources_.threads);
  work.layout = values_->pixel_layout(jobs, index, resources_.threads);
  work.canvas_bands = values_->canvas_bands();
  burn::Burner burner(jobs, index, resources_.threads, resources_.tuning,
                      offer_gpu(options_, resources_, started_gpu_));
  BurnResult result;
  result.seconds.startup = watch.seconds();
  const TileReport tiles =
      explaining_gpu_failure([&] { return burn_tiles(burner, work, output, progress); });
  if (!burner.gpu_failure().empty()) notify(gpu_unused_notice(burner.gpu_failure()));
  diagnose({.options = options_,
            .placement = placement_,
            .source_crs = layers_.front().crs.get(),
            .index = index,
            .report = burner.report(),
            .stored_points = stored_points(),
            .has_only_points = kinds_of_parts(layers_) == bit_of(format::PartKind::point),
            .compatible = compatible_,
            .updating = updating_,
            .is_window = options_.window || work.window.area() < window_.area(),
            .reached_any_pixel = tiles.reached_any_pixel,
            .reached_limit_of_type = tiles.reached_limit_of_type});
  result.width = work.window.width();
  result.height = work.window.height();
  result.crs = describe(placement_.raster.crs.get());
  const auto slowest = std::ranges::max(placement_.transformations, {}, &Transformation::kind).kind;
  result.transform = std::array{"none", "native", "proj"}.at(static_cast<std::size_t>(slowest));
  result.threads = resources_.threads;
  record_work(burner, tiles, options_.device == Device::gpu, result);
  return result;
}

BurnResult BurnJob::run(const burn::Window& part, const std::string& path, const Progress& progress,
                        const Notify& notify) {
  const Stopwatch watch;
  if (path != options_.output && !path.empty()) check_window_output(path);
  TileWork work;
  work.window = part;
  work.memory_bytes = resources_.tile_bytes;
  work.threads = resources_.threads;
  std::optional<RasterOutput> output;
  if (updating_) {
    work.bands = values_->plan_bands(output.emplace(std::move(existing_)), nullptr);
  } else {
    RasterSpec spec = raster_;
    spec.path = path;
    spec.place = placement_.raster.part(part);
    std::tie(work.origin_x, work.origin_y) = std::pair(part.left, part.top);
    work.bands = values_->plan_bands(output.emplace(spec), &spec);
    if (spec.stretch && output->needs_copy())
      notify("The picture is stretched for the eye. For the values themselves, write a GeoTIFF.");
  }
  const double creating = watch.seconds();
  const double drawn = output->needs_copy() ? 0.5 : 0.99;
  BurnResult result = draw(work, *output, part_of(progress, 0, drawn), notify);

  const Stopwatch closing;
  result.in_memory = output->finish(part_of(progress, drawn, 1));
  result.seconds.startup += creating;
  result.seconds.write += closing.seconds();
  result.seconds.total = watch.seconds();
  progress(1);
  return result;
}

}  // namespace spt::apps
