#include "apps/tool.h"
#include "core/common/stopwatch.h"
#include "lib/zonal/zonal.h"

namespace spt {
namespace {

std::string help() {
  return help_of<ZonalOptions>(
      "gdal_gpu_zonal [options] ZONES... RASTER OUTPUT",
      "Summarises a raster in each zone, by the exact share of every cell that the zone covers.\n"
      "ZONES are any source of gdal_gpu_burn, and are reprojected to the raster. OUTPUT is a\n"
      "table in any of OGR's formats, with a row for each zone.");
}

void run(const std::vector<std::string>& arguments) {
  const Stopwatch watch;
  const auto options = parse_command_line<ZonalOptions>(arguments);
  prepare_cuda(options.resources, "2");
  register_drivers();

  const Console console(options.resources, {options.output.name});
  ZonalResult result = zonal_statistics(options, console.progress(), console.notify());
  result.total_seconds = watch.seconds();
  const std::size_t empty = result.zones - result.zones_with_cells;
  console.finish(cat(options.output.name, ": summarised ", counted(result.bands, "band"), " in ",
                     counted(result.zones, "zone"),
                     empty > 0 ? cat(", ", empty, " of them without cells") : ""),
                 result.as_json());
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool({"gdal_gpu_zonal", spt::help(), spt::cuda::build_description(), spt::run}, argc,
                argv);
}
