#include <cstdlib>

#include "apps/tool.h"
#include "core/common/stopwatch.h"
#include "cuda/runtime/device.h"
#include "lib/burn/burn.h"
#include "lib/burn/resources.h"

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

  const Console console(options.quiet, options.timing, {options.output});
  BurnResult result = burn_vectors(options, console.progress(), console.notify());
  result.seconds.startup += registered;
  result.seconds.total += registered;
  console.finish(
      cat(options.output, ": burned ", counted(result.points, "point"), " into ", result.width,
          " x ", result.height, " pixels in ", result.crs, " on the ", result.devices),
      result.as_json());
}

}  // namespace
}  // namespace spt::apps

int main(int argc, char** argv) {
  spt::apps::run_tool(
      {"gdal_gpu_burn", spt::apps::burn_help(), spt::cuda::build_description(), spt::apps::run},
      argc, argv);
}
