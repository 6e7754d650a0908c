#include <cstdio>
#include <cstdlib>

#include "apps/change/change.h"
#include "apps/common/tool.h"
#include "cuda/gpu.h"

namespace spt::apps {
namespace {

void run(const std::vector<std::string>& arguments) {
  const ChangeOptions options = ChangeOptions::parse(arguments);
  // Fewer work queues make CUDA start sooner, and two keep the bus full.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);
  if (options.device == Device::gpu) cuda::start();
  register_drivers();

  bool stdout_is_free = !options.timing;
  for (const std::string& path : {options.output, options.report, options.normalized})
    stdout_is_free = stdout_is_free && !path.starts_with("/vsistdout") && path != "/dev/stdout";
  const Notify notify = [&](const std::string& notice) {
    if (!options.quiet) std::fputs((notice + '\n').c_str(), stderr);
  };
  const ChangeResult result =
      detect_change(options, terminal_progress(!options.quiet && stdout_is_free), notify);
  if (!options.quiet) std::fputs((result.summary + '\n').c_str(), stdout_is_free ? stdout : stderr);
  if (options.timing) std::fputs((result.timing + '\n').c_str(), stdout);
}

}  // namespace
}  // namespace spt::apps

int main(int argc, char** argv) {
  spt::apps::run_tool(
      {"gdal_gpu_change", spt::apps::change_help(), spt::cuda::build_description(), spt::apps::run},
      argc, argv);
}
