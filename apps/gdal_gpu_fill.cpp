#include "apps/tool.h"
#include "core/common/stopwatch.h"
#include "lib/fill/fill.h"

namespace spt {
namespace {

std::string summary_of(const FillResult& result) {
  if (result.filled_cells + result.unfilled_cells == 0)
    return "copied, as there are no holes. If a value marks them, give it with -srcnodata";
  return cat("filled ", counted(result.filled_cells, "cell"), " of ", result.width, " x ",
             result.height, " on the ", result.gpu.empty() ? "CPU" : result.gpu,
             result.unfilled_cells > 0 ? cat(", and left ", result.unfilled_cells) : "");
}

std::string help() {
  return help_of<FillOptions>(
      "gdal_gpu_fill [options] SOURCE OUTPUT",
      "Fills a raster's voids, or turns contours into a surface, on a GPU or on all cores.\n"
      "SOURCE is a raster, or with -a or -3d vector data, whose grid and CRS are chosen as\n"
      "gdal_gpu_burn chooses them.");
}

void run(const std::vector<std::string>& arguments) {
  const Stopwatch watch;
  const auto options = parse_command_line<FillOptions>(arguments);
  prepare_cuda(options.resources, "1");  // The solver uses one stream.
  register_drivers();

  const Console console(options.resources, {options.output.name});
  FillResult result = fill_surface(options, console.progress(), console.notify());
  result.total_seconds = watch.seconds();
  console.finish(cat(options.output.name, ": ", summary_of(result)), result.as_json());
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool({"gdal_gpu_fill", spt::help(), spt::cuda::build_description(), spt::run}, argc,
                argv);
}
