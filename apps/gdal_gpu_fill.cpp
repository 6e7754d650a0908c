#include <cstdlib>

#include "apps/tool.h"
#include "core/common/stopwatch.h"
#include "cuda/runtime/device.h"
#include "lib/fill/fill.h"

namespace spt::apps {
namespace {

std::string summary_of(const FillResult& result) {
  if (result.filled_cells + result.unfilled_cells == 0)
    return "copied, as there are no holes. If a value marks them, give it with -srcnodata";
  return cat("filled ", counted(result.filled_cells, "cell"), " of ", result.width, " x ",
             result.height, " on the ", result.gpu.empty() ? "CPU" : result.gpu,
             result.unfilled_cells > 0 ? cat(", and left ", result.unfilled_cells) : "");
}

void run(const std::vector<std::string>& arguments) {
  const Stopwatch watch;
  const FillOptions options = FillOptions::parse(arguments);
  const BurnOptions& common = options.common;
  // The solver uses one stream, and CUDA starts sooner with fewer work queues.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  if (common.device == Device::gpu) cuda::start();
  register_drivers();

  const Console console(common.quiet, common.timing, {common.output});
  FillResult result = fill_surface(options, console.progress(), console.notify());
  result.total_seconds = watch.seconds();
  console.finish(cat(common.output, ": ", summary_of(result)), result.as_json());
}

}  // namespace
}  // namespace spt::apps

int main(int argc, char** argv) {
  spt::apps::run_tool(
      {"gdal_gpu_fill", spt::apps::fill_help(), spt::cuda::build_description(), spt::apps::run},
      argc, argv);
}
