#include <cstdio>
#include <cstdlib>

#include "apps/burn/burn.h"
#include "apps/burn/resources.h"
#include "apps/common/tool.h"
#include "core/common/stopwatch.h"
#include "cuda/gpu.h"

namespace spt::apps {
namespace {

void run(const std::vector<std::string>& arguments) {
  const Stopwatch watch;
  const BurnOptions options = BurnOptions::parse(arguments);
  // CUDA sets up eight work queues by default, which is a third of its start-up. Two keep the bus
  // full.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);
  start_gpu_before_gdal(options);
  register_drivers();
  const double registered = watch.seconds();

  // Standard output may be spoken for, by the JSON or by the raster itself.
  const bool stdout_is_free = !options.timing && !options.output.starts_with("/vsistdout");
  const Notify notify = [&](const std::string& notice) {
    if (!options.quiet) std::fputs((notice + '\n').c_str(), stderr);
  };
  BurnResult result =
      burn_vectors(options, terminal_progress(!options.quiet && stdout_is_free), notify);
  result.seconds.startup += registered;
  result.seconds.total += registered;
  if (!options.quiet) {
    const std::string line =
        cat(options.output, ": burned ", counted(result.points, "point"), " into ", result.width,
            " x ", result.height, " pixels in ", result.crs, " on the ", result.devices, '\n');
    std::fputs(line.c_str(), stdout_is_free ? stdout : stderr);
  }
  if (options.timing) std::fputs((result.as_json() + '\n').c_str(), stdout);
}

}  // namespace
}  // namespace spt::apps

int main(int argc, char** argv) {
  spt::apps::run_tool(
      {"gdal_gpu_burn", spt::apps::burn_help(), spt::cuda::build_description(), spt::apps::run},
      argc, argv);
}
