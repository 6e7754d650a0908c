#include <cstdlib>

#include "apps/tool.h"
#include "cuda/runtime/device.h"
#include "lib/change/change.h"

namespace spt::apps {
namespace {

void run(const std::vector<std::string>& arguments) {
  const ChangeOptions options = ChangeOptions::parse(arguments);
  // Fewer work queues make CUDA start sooner, and two keep the bus full.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);
  if (options.device == Device::gpu) cuda::start();
  register_drivers();

  const Console console(options.quiet, options.timing,
                        {options.output, options.report, options.normalized});
  const ChangeResult result = detect_change(options, console.progress(), console.notify());
  console.finish(result.summary, result.timing);
}

}  // namespace
}  // namespace spt::apps

int main(int argc, char** argv) {
  spt::apps::run_tool(
      {"gdal_gpu_change", spt::apps::change_help(), spt::cuda::build_description(), spt::apps::run},
      argc, argv);
}
