#include "lib/burn/resources.h"

#include <filesystem>

namespace spt {

double least_drawing_seconds(const BurnOptions& options, const format::Layer& layer) {
  // No core that we have measured decodes, projects and draws a point faster.
  constexpr double kSecondsPerPoint = 2e-9;
  // The same for a line that leaves values, or needs exact coordinates.
  constexpr double kSecondsPerSlowPoint = 1e-8;
  const bool is_slow =
      layer.part_kinds == bit_of(format::PartKind::line) &&
      (!options.attribute.empty() || options.adds_up() || options.all_touched || options.width);
  return layer.counts().points * (is_slow ? kSecondsPerSlowPoint : kSecondsPerPoint);
}

void expect_drawing(const BurnOptions& options, double seconds, DeviceChoice& device) {
  const bool draws_all_points = !options.grid.extent && !options.window &&
                                options.grid.like.empty() && options.source.where.empty();
  if (draws_all_points) device.consider(options.resources.wall_seconds(seconds));
}

void start_gpu_before_gdal(const BurnOptions& options) {
  const SourceOptions& source = options.source;
  std::error_code unreadable;
  if (options.resources.device != Device::automatic || options.updates(true) ||
      !source.layers.empty() || !source.sql.empty() || !format::has_spt_extension(source.name) ||
      !std::filesystem::is_regular_file(source.name, unreadable)) {
    return;
  }
  double seconds = 0;
  try {
    const format::Reader reader(*format::local_storage(), source.name);
    for (const format::Layer& layer : reader.root().layers)
      seconds += least_drawing_seconds(options, layer);
  } catch (const Error&) {
    return;  // The burn will report it.
  }
  DeviceChoice device(Device::automatic);
  expect_drawing(options, seconds, device);
}

}  // namespace spt
