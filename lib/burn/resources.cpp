#include "lib/burn/resources.h"

#include <filesystem>

#include "driver/registration.h"

namespace spt {

burn::Tuning tuning_for(const BurnOptions& options) {
  // Each mapping and unmapping takes a lock of the whole process and interrupts every other core.
  constexpr unsigned kMostThreadsThatMap = 4;
  constexpr std::size_t kBytesPerMark =
      32;  // With what goes with it, and room for its list to grow.
  constexpr std::size_t kLeastStagingBytes = 4096;
  const auto configured = [](const char* key, std::size_t size) -> std::size_t {
    return configured_number(key, static_cast<double>(size));
  };
  const unsigned threads = options.resources.thread_count();
  const std::size_t memory = options.resources.working_bytes();
  const std::size_t share = (memory - tile_bytes(options.resources)) / threads;
  burn::Tuning t;
  t.section_bytes = configured("SPT_SECTION_BYTES", std::min(t.section_bytes, share / 4));
  t.marks = configured("SPT_MARKS", std::min(t.marks, share / kBytesPerMark));
  t.preview_bytes = std::min(t.preview_bytes, memory / 8);
  t.run_bytes = configured("SPT_RUN_BYTES", memory / 8);
  if (const char* bins = CPLGetConfigOption("SPT_BINNING", nullptr))
    t.binning = CPLTestBool(bins) ? burn::Binning::always : burn::Binning::never;
  t.estimates = CPLTestBool(CPLGetConfigOption("SPT_ESTIMATE", "YES"));
  t.preview_threads =
      std::min<std::size_t>(configured("SPT_PREVIEW_THREADS", (threads + 1) / 2), threads);
  t.staging_bytes = std::max(configured("SPT_GPU_RING_BYTES", t.staging_bytes), kLeastStagingBytes);
  t.batch_bytes = configured("SPT_GPU_BATCH_BYTES", t.batch_bytes);
  t.queue_segments = configured("SPT_GPU_QUEUE_SEGMENTS", t.queue_segments);
  t.time_kernels = options.resources.timing;
  const OpenOptions& open = options.source.open;
  const format::Mapping mapping =
      driver::mapping_option(to_string_list(open.settings).List(), open.mapping);
  t.map_sections = mapping == format::Mapping::automatic ? threads <= kMostThreadsThatMap
                                                         : mapping == format::Mapping::always;
  return t;
}

double least_drawing_seconds(const BurnOptions& options, const format::Layer& layer) {
  // No core that we have measured decodes, projects and draws a point faster.
  constexpr double kSecondsPerPoint = 2e-9;
  // The same for a line that leaves values, or needs exact coordinates.
  constexpr double kSecondsPerSlowPoint = 1e-8;
  const bool is_slow = layer.part_kinds == bit_of(format::PartKind::line) &&
                       (!options.attribute.empty() || options.adds_up() || options.all_touched);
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
