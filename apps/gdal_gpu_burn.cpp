#include "apps/tool.h"
#include "core/common/stopwatch.h"
#include "lib/burn/burn.h"

namespace spt {
namespace {

std::string help() {
  return help_of<BurnOptions>(
      "gdal_gpu_burn [options] SOURCE... OUTPUT",
      "Reprojects vector data and burns it into a raster, on a GPU or on all cores.\n"
      "A command line that gdal_rasterize accepts means what it means there. With no options,\n"
      "every layer is drawn in its UTM zone, as large as fits 1920 x 1080.");
}

void run(const std::vector<std::string>& arguments) {
  const Stopwatch watch;
  const auto options = parse_command_line<BurnOptions>(arguments);
  prepare_cuda(options.resources, "2");  // Two keep the bus full.
  start_gpu_before_gdal(options);
  register_drivers();
  refuse_source_as_output(options);
  const double registered = watch.seconds();

  const Console console(options.resources, {options.output.name});
  BurnResult result = burn_vectors(options, console.progress(), console.notify());
  result.seconds.startup += registered;
  result.seconds.total += registered;
  console.finish(cat(options.output.name, ": burned ",
                     result.reached_any_pixel ? counted(result.points, "point") : "nothing",
                     " into ", result.width, " x ", result.height, " pixels in ", result.crs,
                     " on the ", result.devices),
                 result.as_json());
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool({"gdal_gpu_burn", spt::help(), spt::cuda::build_description(), spt::run}, argc,
                argv);
}
