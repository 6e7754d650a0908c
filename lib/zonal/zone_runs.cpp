#include "lib/zonal/zone_runs.h"

#include "core/burn/listing.h"
#include "cuda/burn/gpu_backend.h"
#include "driver/vsi_storage.h"
#include "lib/drawing/drawing_report.h"
#include "lib/drawing/tuning.h"
#include "lib/vector/repair.h"

namespace spt {
namespace {

using Pixels = ZonalOptions::Pixels;

burn::Drawing drawing_for(const ZonalOptions& options, const Placement& placement,
                          const burn::Metric& metric) {
  burn::Drawing drawing;
  drawing.grid = placement.grid;
  if (options.pixels == Pixels::touched) drawing.rule = burn::LineRule::touched;
  if (options.pixels != Pixels::exact) return drawing;
  drawing.rule = burn::LineRule::length;
  drawing.metric = metric;
  drawing.measure = burn::Measure::extent;
  drawing.from_pixel = placement.map_from_pixel;
  drawing.shares_ground = options.measuring.on_ground;
  drawing.ranks_by_weight = true;
  return drawing;
}

}  // namespace

void find_zone_runs(const ZonalOptions& options, const Zones& zones, const Placement& placement,
                    const burn::Metric& metric, const burn::Tiling& tiles, DeviceChoice& device,
                    ZoneRuns& out, const Progress& progress, const Notify& notify) {
  // What a GPU saves a core for each vertex. The runs are sorted on the cores either way.
  constexpr double kSecondsPerPoint = 5e-9;
  const unsigned threads = options.resources.thread_count();
  const burn::Tuning tuning = tuning_for(options.resources, options.source.open);
  const bool is_exact = options.pixels == Pixels::exact;
  out.has_ground_runs = is_exact && !metric.is_plane() && !options.measuring.on_ground &&
                        std::ranges::count(options.statistics, zonal::Statistic::Kind::area,
                                           &NamedStatistic::kind) > 0;
  std::vector<source::PlacedLayer> layers = placement.layers;
  if (is_exact || options.measuring.validates) {
    const auto repairs = repairs_by_geos(options.measuring.validates, options.source.name);
    for (source::PlacedLayer& layer : layers) layer.repairs = repairs;
  }
  burn::Drawing drawing = drawing_for(options, placement, metric);
  source::BlockIndex index(layers, drawing.grid.to_pixel, drawing.reach, threads);
  index.focus(tiles.window);

  const auto list = [&](bool on_gpu) {
    burn::RunStore& store = out.store.emplace(tiles, tuning.run_bytes,
                                              driver::scratch_storage_near(options.output.name));
    refuse_if(!store.is_usable(), options.raster.name + " has too many rows and blocks. Cut it up");
    out.on_gpu = on_gpu;
    const burn::Listing listing = {layers, index,   drawing,
                                   tuning, threads, on_gpu ? cuda::make_listing_lane : nullptr};
    const int passes = out.has_ground_runs ? 2 : 1;
    burn::BurnReport report;
    for (int pass = 0; pass < passes; ++pass) {
      const bool is_for_area = pass + 1 < passes;
      for (std::size_t i = 0; i < layers.size(); ++i)
        layers[i].make_selector =
            zones.numbering(i, is_for_area ? zonal::kGroundShare : zonal::kShare);
      drawing.shares_ground = is_exact && (is_for_area || options.measuring.on_ground);
      report = burn::list_runs(listing, store, step_of(progress, pass, passes));
    }
    return report;
  };
  if (is_exact)
    device.consider(options.resources.wall_seconds(index.point_count() * kSecondsPerPoint));
  if (!is_exact && device.wants_gpu()) {
    device.confirm();
    notify("Only -pixels exact uses the GPU, so the CPU does the work.");
  }
  const burn::BurnReport report =
      is_exact ? device.run([&] { return list(true); }, [&] { return list(false); }, notify)
               : list(false);
  report_drawing(
      {options.source.name, zones.layers(), placement, index, report, options.measuring.validates});
}

}  // namespace spt
