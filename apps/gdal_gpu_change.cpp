#include "apps/tool.h"
#include "lib/change/change.h"

namespace spt {
namespace {

std::string help() {
  return help_of<ChangeOptions>(
      "gdal_gpu_change [options] BEFORE AFTER OUTPUT",
      "Finds what changed between two rasters on one grid, on a GPU or on all cores.\n"
      "The method is iteratively reweighted MAD, which ignores differences of gain and offset.\n"
      "The output's bands are change, chi2, p_no_change and the MAD variates.");
}

void run(const std::vector<std::string>& arguments) {
  const auto options = parse_command_line<ChangeOptions>(arguments);
  prepare_cuda(options.resources, "2");  // Two keep the bus full.
  register_drivers();

  const Console console(options.resources,
                        {options.output.name, options.report, options.normalized});
  const ChangeResult result = detect_change(options, console.progress(), console.notify());
  console.finish(result.summary, result.timing);
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool({"gdal_gpu_change", spt::help(), spt::cuda::build_description(), spt::run}, argc,
                argv);
}
