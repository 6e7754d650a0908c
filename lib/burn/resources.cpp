#include "lib/burn/resources.h"

#include <cpl_conv.h>

#include <filesystem>

#include "core/common/parallel.h"
#include "cuda/runtime/device.h"
#include "lib/options/command_line.h"
#include "lib/runtime/resources.h"
#include "lib/vector/input.h"

namespace spt::apps {
namespace {

// Each mapping and unmapping takes a lock of the whole process and interrupts every other core.
constexpr unsigned kMostThreadsThatMap = 4;

// No core that we have measured decodes, projects and draws a point faster.
constexpr double kLeastSecondsPerPoint = 9e-9;

void configure(const char* key, std::size_t least, std::size_t& size) {
  size =
      std::max(least, static_cast<std::size_t>(configured_number(key, static_cast<double>(size))));
}

}  // namespace

Resources Resources::of(const BurnOptions& options) {
  if (options.device == Device::gpu) {
    // A machine without a driver says so at once.
    const std::shared_future<std::string> started = cuda::start();
    if (started.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
      explaining_gpu_failure([&] { return started.get(); });
  }
  Resources out;
  out.threads = thread_count(options.threads);
  const std::size_t memory = working_bytes(options.working_megabytes);
  // Half for the tile. Each thread's share of the rest goes to its section and its marks.
  out.tile_bytes = memory / 2;
  const std::size_t share = memory / 2 / out.threads;
  burn::Tuning& tuning = out.tuning;
  tuning.section_bytes = std::min(tuning.section_bytes, share / 4);
  tuning.marks = std::min(tuning.marks, share / 32);
  tuning.preview_bytes = std::min(tuning.preview_bytes, memory / 8);
  tuning.time_kernels = options.timing;
  const std::string mapping =
      to_string_list(options.open_options).FetchNameValueDef("MMAP", "AUTO");
  tuning.map_sections = same_name(mapping, "AUTO") ? out.threads <= kMostThreadsThatMap
                                                   : CPLTestBool(mapping.c_str());
  tuning.preview_threads = static_cast<unsigned>(
      std::min(configured_number("SPT_PREVIEW_THREADS", (out.threads + 1) >> 1), 1e6));
  configure("SPT_SECTION_BYTES", 0, tuning.section_bytes);
  configure("SPT_MARKS", 0, tuning.marks);

  configure("SPT_GPU_RING_BYTES", 4096, tuning.ring_bytes);
  configure("SPT_GPU_BATCH_BYTES", 0, tuning.batch_bytes);
  configure("SPT_GPU_QUEUE_SEGMENTS", 0, tuning.queue_segments);
  return out;
}

bool start_gpu_early(const BurnOptions& options, const Resources& resources, std::uint64_t points) {
  const bool draws_all_points =
      !options.extent && !options.window && options.like.empty() && options.where.empty();
  const double cores = std::min(resources.threads, available_cores());
  const bool starts = options.device == Device::automatic && draws_all_points &&
                      is_worth_a_gpu(static_cast<double>(points) * kLeastSecondsPerPoint / cores);
  if (starts) cuda::start();
  return starts;
}

void start_gpu_before_gdal(const BurnOptions& options) {
  if (options.device == Device::gpu) cuda::start();
  const bool may_update =
      options.update || (options.is_compatible(true) && !options.describes_new_raster());
  std::error_code unreadable;
  if (options.device != Device::automatic || may_update || !options.layers.empty() ||
      !options.sql.empty() || !lower_case(options.source).ends_with(".spt") ||
      !std::filesystem::is_regular_file(options.source, unreadable)) {
    return;
  }
  std::uint64_t points = 0;
  try {
    const format::Reader reader(*format::local_storage(), options.source);
    for (const format::Layer& layer : reader.root().layers) points += layer.counts().points;
  } catch (const Error&) {
    return;  // The burn will report it.
  }
  start_gpu_early(options, Resources::of(options), points);
}

burn::GpuOffer offer_gpu(const BurnOptions& options, const Resources& resources,
                         bool started_early) {
  if (options.device == Device::cpu) return {};
  const bool required = options.device == Device::gpu;
  const auto poll = [wanted = required || started_early,
                     resources](double seconds_left) mutable -> burn::GpuStatus {
    wanted = wanted || is_worth_a_gpu(seconds_left);
    if (!wanted) return {};
    if (cuda::start().wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      return {true, nullptr};
    return {false, cuda::make_burn_backend(resources.threads, resources.tuning)};
  };
  return {poll, required};
}

}  // namespace spt::apps
