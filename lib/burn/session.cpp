#include "lib/burn/session.h"

#include "core/common/json.h"
#include "core/common/stopwatch.h"
#include "cuda/burn/gpu_backend.h"
#include "driver/vsi_storage.h"
#include "lib/burn/diagnosis.h"
#include "lib/burn/inversion.h"

namespace spt {
namespace {

// With -device auto, turns to the GPU once the CPU's pace shows that the rest would take longer
// than getting it ready. Makes `backend` if that is null.
burn::GpuOffer offer_gpu(const BurnPlan& plan, DeviceChoice& device,
                         std::shared_ptr<burn::Backend>& backend) {
  const Resources& resources = plan.options.resources;
  if (resources.device == Device::cpu) return {};
  const auto poll = [&](double seconds_left) -> burn::GpuStatus {
    if (!device.consider(seconds_left)) return {};
    if (!is_gpu_start_over()) return {true, nullptr};
    if (!backend) backend = cuda::make_burn_backend(resources.thread_count(), plan.tuning);
    return {false, backend};
  };
  return {poll, resources.device == Device::gpu};
}

BurnResult result_of(const BurnPlan& plan, const burn::Burner& burner, const TileReport& tiles) {
  const burn::BurnReport& report = burner.report();
  const bool on_gpu = report.gpu_blocks > 0 || plan.options.resources.device == Device::gpu;
  auto slowest = project::Transformation::Kind::none;
  for (const source::PlacedLayer& layer : plan.placement.layers)
    slowest = std::max(slowest, layer.to_map.kind);
  BurnResult result;
  result.devices = burner.devices();
  result.device = !on_gpu ? "cpu" : report.cpu_blocks > 0 ? "cpu+gpu" : "gpu";
  result.crs = plan.crs_name;
  result.transform = std::array{"none", "native", "proj"}.at(static_cast<std::size_t>(slowest));
  result.threads = plan.options.resources.thread_count();
  result.points = report.points - report.lanes.failed_points;
  result.points_by_way = report.points_by_way;
  result.blocks = report.cpu_blocks + report.gpu_blocks;
  result.tiles = tiles.tiles;
  result.reached_any_pixel = tiles.reached_any_pixel;
  result.seconds = {.read = report.read_seconds / result.threads,
                    .load = report.lanes.load_seconds / result.threads,
                    .convert_and_render = report.lanes.draw_seconds / result.threads,
                    .transfer = report.transfer_seconds,
                    .write = tiles.write_seconds};
  return result;
}

}  // namespace

std::string BurnResult::as_json() const {
  JsonObject json;
  json.add_seconds("startup", seconds.startup).add_seconds("read", seconds.read);
  json.add_seconds("load", seconds.load)
      .add_seconds("convert_and_render", seconds.convert_and_render);
  json.add_seconds("transfer", seconds.transfer).add_seconds("write", seconds.write);
  json.add_seconds("total", seconds.total).add("device", device).add("transform", transform);
  json.add("threads", threads).add("points", points).add("blocks", blocks).add("tiles", tiles);
  const std::array<const char*, burn::kWays> ways = {"points_by_estimate", "points_by_formulas",
                                                     "points_by_charts", "points_on_host"};
  for (std::size_t way = 0; way < ways.size(); ++way) json.add(ways.at(way), points_by_way.at(way));
  return json.line();
}

const source::BlockIndex& BurnSession::index_of(const Window& window) {
  if (!index_) {
    index_.emplace(plan_.options.invert ? inverted_ : plan_.placement.layers,
                   plan_.drawing.grid.to_pixel, plan_.drawing.reach,
                   plan_.options.resources.thread_count());
  }
  index_->focus(window);
  return *index_;
}

bool BurnSession::can_reach(const Window& window) {
  return plan_.options.invert || !index_of(window).blocks().empty();
}

std::vector<source::PlacedLayer> BurnSession::layers_to_draw(const ValueForm& form,
                                                             const Progress& progress) {
  if (!inverted_.empty()) return inverted_;
  std::vector<source::PlacedLayer> layers = plan_.placement.layers;
  for (std::size_t i = 0; i < layers.size(); ++i)
    layers[i].make_selector = selector_factory(plan_.layers[i], form, plan_.values->classes());
  if (!plan_.options.invert) return layers;
  if (plan_.options.source.layers.empty()) return inverted_ = {inverted(layers, plan_, progress)};
  // gdal_rasterize inverts each named layer on its own.
  for (source::PlacedLayer& layer : layers) layer = inverted({&layer, 1}, plan_, progress);
  return inverted_ = layers;
}

BurnResult BurnSession::draw(const Window& window, RasterSink& sink, const Progress& progress,
                             const Notify& notify) {
  const Stopwatch watch;
  const ValuePlan& values = *plan_.values;
  const Resources& resources = plan_.options.resources;
  TileWork work = {.window = window,
                   .origin_x = plan_.updating ? 0 : window.left,
                   .origin_y = plan_.updating ? 0 : window.top,
                   .canvas_bands = values.canvas_bands(),
                   .bands = values.plan_bands(sink.layout(), plan_.raster.nodata),
                   .memory_bytes = tile_bytes(resources),
                   .threads = resources.thread_count(),
                   .scratch = driver::scratch_storage_near(plan_.options.output.name)};
  const ValueForm form = values.value_form(work.bands);
  const std::vector<source::PlacedLayer> layers = layers_to_draw(form, progress);
  const source::BlockIndex& index = index_of(window);
  work.layout = values.pixel_layout(form, plan_.drawing, layers, index, work.threads);

  // A burn that ends early leaves work in the GPU's lanes, so only a finished one hands them back.
  std::shared_ptr<burn::Backend> gpu = std::move(gpu_);
  DeviceChoice device = plan_.device;
  burn::Burner burner(layers, index, plan_.drawing, work.threads, plan_.tuning,
                      offer_gpu(plan_, device, gpu));
  const double startup = watch.seconds();
  const TileReport tiles =
      explaining_gpu_failure([&] { return burn_tiles(burner, index, work, sink, progress); });
  if (burner.gpu_failure().empty()) {
    gpu_ = gpu;
  } else {
    device.give_up(burner.gpu_failure(), notify);
  }
  diagnose({plan_, window, layers, index, burner.report(), tiles});
  BurnResult result = result_of(plan_, burner, tiles);
  result.width = window.width();
  result.height = window.height();
  result.seconds.startup = startup;
  return result;
}

}  // namespace spt
