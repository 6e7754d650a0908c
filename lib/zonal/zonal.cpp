#include "lib/zonal/zonal.h"

#include "core/common/json.h"
#include "core/common/stopwatch.h"
#include "driver/vsi_storage.h"
#include "lib/drawing/long_edges.h"
#include "lib/gdal/guard.h"
#include "lib/zonal/raster_cells.h"
#include "lib/zonal/table_writer.h"
#include "lib/zonal/zone_runs.h"

namespace spt {
namespace {

// The raster and the weights, once they are known to fit together.
class Rasters {
 public:
  explicit Rasters(const ZonalOptions& options)
      : raster_(options.raster, caller_turn_),
        cells_(cells_for(options.raster, raster_, options.bands)) {
    if (!geotransform_of(raster_.dataset()))
      throw UsageError(
          raster_.name(),
          " has no geotransform, so zones cannot be laid over it. Make one with gdalwarp");
    if (!options.weights.is_given()) return;
    const SharedRaster& weights = weight_raster_.emplace(options.weights, caller_turn_);
    std::string why = grid_difference(raster_.dataset(), weights.dataset());
    // That passes over a grid that looks like none, as one of unit cells from the origin does.
    const bool are_placed = is_placed(raster_.dataset()) && is_placed(weights.dataset());
    if (why.empty() && !are_placed &&
        geotransform_of(raster_.dataset()) != geotransform_of(weights.dataset()))
      why = "their geotransforms differ";
    if (!why.empty()) {
      throw UsageError(raster_.name(), " and ", weights.name(), " are not on one grid: ", why,
                       ". Warp the weights onto the raster's with gdalwarp");
    }
    const bool has_same_bands = weights.dataset().GetRasterCount() > 1 &&
                                (options.raster.cells || weights.dataset().GetRasterCount() ==
                                                             raster_.dataset().GetRasterCount());
    const int bands = weights_
                          .emplace(cells_for(options.weights, weights,
                                             has_same_bands ? options.bands : std::vector<int>()))
                          .band_count();
    refuse_if(bands != 1 && bands != cells_.band_count(),
              cat(weights.name(), " has ", bands, " bands. Give one, or one for each of ",
                  raster_.name()));
  }

  GDALDataset& grid() const { return raster_.dataset(); }
  const zonal::CellSource& cells() const { return cells_; }
  const zonal::CellSource* weights() const { return weights_ ? &*weights_ : nullptr; }
  std::vector<std::string> with_files(std::vector<std::string> files) const {
    add_files_of(raster_.dataset(), files);
    if (weight_raster_) add_files_of(weight_raster_->dataset(), files);
    return files;
  }

 private:
  zonal::CellSource cells_for(const ZonalRaster& given, const SharedRaster& raster,
                              const std::vector<int>& bands) {
    return given.cells ? *given.cells : cells_of(raster, bands, relay_);
  }

  std::mutex caller_turn_;
  ThreadRelay relay_;
  SharedRaster raster_;
  std::optional<SharedRaster> weight_raster_;
  zonal::CellSource cells_;
  std::optional<zonal::CellSource> weights_;
};

Placement place_zones(const ZonalOptions& options, std::vector<SourceLayer>& layers,
                      GDALDataset& raster, const Notify& notify) {
  GridRequest request;
  request.source = options.source.name;
  request.output = options.output.name;
  request.threads = options.resources.thread_count();
  request.wrap_dateline = options.wrap_dateline;
  request.needs_plain_grid = true;
  return place(request, layers, &raster, notify);
}

void warn_of_map(const ZonalOptions& options, const std::vector<SourceLayer>& layers,
                 const Placement& placement) {
  const Window whole = {0, 0, placement.grid.width, placement.grid.height};
  warn_of_long_edges(options.source.name, placement);
  const auto wants = [&](zonal::Statistic::Kind kind) {
    return std::ranges::count(options.statistics, kind, &NamedStatistic::kind) > 0;
  };
  using enum zonal::Statistic::Kind;
  if (options.measuring.on_ground) return;
  if (wants(area)) warn_of_distortion(placement, whole, Quantity::areas);
  if (options.pixels == ZonalOptions::Pixels::exact && (wants(count) || wants(sum)) &&
      (kinds_of_parts(layers) & bit_of(format::PartKind::line)) != 0)
    warn_of_distortion(placement, whole, Quantity::lengths);
}

// What can be told of the table before the work is done.
void check_table(const ZonalOptions& options, const Zones& zones, const zonal::CellSource& cells) {
  std::vector<std::string> names(cells.band_count() == 1 ? options.statistics.size() : 0);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = options.statistics[i].name;
  refuse_shared_names(zones.fields(), std::move(names));
  const double numbers = 1.0 * zones.count() * cells.band_count() * options.statistics.size();
  if (const auto lack = lack_of_memory(numbers * sizeof(double))) {
    throw UsageError(options.source.name, ": the table of ", counted(zones.count(), "zone"), ' ',
                     *lack, ". Choose fewer with -where, or fewer bands with -b");
  }
}

}  // namespace

std::string ZonalResult::as_json() const {
  JsonObject json;
  json.add_seconds("read", read_seconds).add_seconds("shares", shares_seconds);
  json.add_seconds("statistics", statistics_seconds).add_seconds("write", write_seconds);
  json.add_seconds("total", total_seconds).add("device", on_gpu ? "gpu" : "cpu");
  return json.add("threads", threads).add("zones", zones).add("bands", bands).line();
}

ZonalResult zonal_statistics(const ZonalOptions& given, const Progress& progress,
                             const Notify& notify,
                             const std::function<void(const ZoneTable&)>& take) {
  // Where the stages end on the progress bar.
  constexpr double kRead = 0.2;
  constexpr double kListed = 0.5;
  constexpr double kReduced = 0.95;
  const Stopwatch watch;
  ZonalResult result;
  double counted_seconds = 0;
  const auto end_stage = [&](double& seconds) {
    seconds = watch.seconds() - counted_seconds;
    result.total_seconds = counted_seconds += seconds;
  };
  ZonalOptions options = given;
  Resources& resources = options.resources;
  DeviceChoice device(resources.device);  // CUDA starts while the inputs are opened.
  VectorSource source(options.source, VectorSource::Folder::all_data_sets);
  const Rasters rasters(options);
  std::optional<TableWriter> writer;
  if (!take) writer.emplace(options, rasters.with_files(source.files(options.raster.name)));
  std::vector<SourceLayer> layers = source.read_layers(
      {.kept_fields = options.fields, .resources = resources, .output = options.output.name},
      part_of(progress, 0, kRead), notify);
  resources.working_megabytes =
      divide_up<std::size_t>(resources.working_bytes() - source.held_bytes(), 1 << 20);
  const Zones zones(layers, resources.thread_count());
  check_table(options, zones, rasters.cells());
  if (writer)
    writer->check_width(zones.fields().size() +
                        rasters.cells().band_names.size() * options.statistics.size());
  end_stage(result.read_seconds);

  const Placement placement = place_zones(options, layers, rasters.grid(), notify);
  const Window whole = {0, 0, placement.grid.width, placement.grid.height};
  const MapMetric metric(placement, {.on_ground = options.measuring.on_ground});
  const std::vector<zonal::Statistic> statistics(options.statistics.begin(),
                                                 options.statistics.end());
  warn_of_map(options, layers, placement);
  const auto plan = zonal::ReadingPlan::of(whole, rasters.cells(), rasters.weights(),
                                           resources.thread_count(), resources.working_bytes() / 2);
  ZoneRuns runs;
  find_zone_runs(options, zones, placement, metric.get(), plan.tiles, device, runs,
                 part_of(progress, kRead, kListed), notify);
  end_stage(result.shares_seconds);

  zonal::BinStore bins(resources.working_bytes() / 4,
                       driver::scratch_storage_near(options.output.name));
  zonal::Answers answers(zones.count(), rasters.cells().band_count(), statistics);
  const zonal::Reduction reduction = {
      .runs = runs.store.value(),
      .runs_have_weights = options.pixels == ZonalOptions::Pixels::exact,
      .has_ground_runs = runs.has_ground_runs,
      .metric = metric.get(),
      .on_ground = options.measuring.on_ground,
      .cells = rasters.cells(),
      .weights = rasters.weights(),
      .statistics = statistics,
      .plan = plan,
      .bins = bins};
  result.zones_with_cells = naming_failures<UsageError>(options.raster.name, [&] {
    return zonal::reduce(reduction, zones.count(), answers, part_of(progress, kListed, kReduced));
  });
  if (result.zones_with_cells == 0) {
    warn(options.source.name,
         zones.count() == 0
             ? ": no zone was selected"
             : cat(": no zone has a cell of ", options.raster.name,
                   ". Check that the raster's CRS (", describe(placement.raster.crs.get()),
                   ") and the zones' are right"));
  }
  end_stage(result.statistics_seconds);

  const ZoneTable table(zones, answers, rasters.cells().band_names, options.statistics);
  if (writer) result.in_memory = writer->write(table, part_of(progress, kReduced, 1));
  if (take) take(table);
  end_stage(result.write_seconds);
  result.zones = zones.count();
  result.bands = rasters.cells().band_count();
  result.threads = resources.thread_count();
  result.on_gpu = runs.on_gpu;
  progress(1);
  return result;
}

}  // namespace spt
