#include "lib/change/stream.h"

#include <climits>
#include <cmath>

#include "cuda/change/backends.h"
#include "lib/options/groups.h"
#include "lib/runtime/device.h"

namespace spt {
namespace {

constexpr int kMostVariables = 8192;
// With fewer, copying a sample to the GPU takes about as long as summing it on a few cores.
constexpr std::size_t kVariablesWorthAGpu = 256;

double read_threshold(Values& values) {
  const double threshold = values.finite_number();
  if (threshold < 0) throw UsageError("-threshold needs a number from 0 up, not ", threshold);
  return threshold;
}

void check_window(const change::StreamSettings& settings) {
  if (settings.window > 0 && settings.window < settings.least_samples()) {
    throw UsageError("-window ", settings.window, " is too short: so many variables need ",
                     settings.least_samples(), " samples");
  }
  // The allocation would succeed, and the process be killed as it fills.
  const change::BankLayout layout = settings.layout();
  const std::size_t bytes =
      2 * sizeof(double) * (layout.rows * layout.stride() + layout.sums_size());
  if (const auto memory = static_cast<std::size_t>(CPLGetUsablePhysicalRAM());
      memory > 0 && bytes > memory) {
    throw UsageError("The window needs ", bytes >> 20, " MiB, but this machine has ", memory >> 20,
                     ". Shorten -window, or leave it out if no sample is to leave");
  }
}

std::unique_ptr<change::WindowBackend> make_window(const change::StreamSettings& settings,
                                                   Device device) {
  const change::BankLayout layout = settings.layout();
  DeviceChoice choice(device);
  if (layout.variables >= kVariablesWorthAGpu) choice.prefer_gpu();
  return choice.run([&] { return cuda::make_gpu_window(layout); },
                    [&] { return change::make_cpu_window(layout, settings.threads); },
                    [](const std::string& notice) { CPLDebug("SPT", "%s", notice.c_str()); });
}

}  // namespace

std::unique_ptr<change::StreamingCca> open_stream(int x_count, int y_count,
                                                  const std::vector<std::string>& arguments) {
  if (std::min(x_count, y_count) < 1 || std::max(x_count, y_count) > kMostVariables) {
    throw UsageError("Each stream needs from 1 to ", kMostVariables, " variables, not ", x_count,
                     " and ", y_count);
  }
  change::StreamSettings settings;
  settings.x_count = static_cast<std::size_t>(x_count);
  settings.y_count = static_cast<std::size_t>(y_count);
  ResourceOptions resources;
  const Flags own = {
      {"-window", "", "", [&](Values& v) { settings.window = v.integer(1, INT_MAX); }},
      {"-threshold", "", "", [&](Values& v) { settings.threshold = read_threshold(v); }},
      {"-sample", "", "", [&](Values& v) { settings.sampling.count = v.integer(1, INT_MAX); }},
      {"-seed", "", "", [&](Values& v) { settings.sampling.seed = v.integer(0, UINT32_MAX); }},
  };
  parse_only_flags(joined({own, picked(resources.flags(), {{"-device"}, {"-threads"}})}),
                   arguments);
  settings.threads = resources.thread_count();
  check_window(settings);
  return std::make_unique<change::StreamingCca>(settings, make_window(settings, resources.device));
}

}  // namespace spt
