
#include "apps/tool.h"
#include "lib/gdal/guard.h"
#include "lib/merge/merge.h"

namespace spt {
namespace {

std::string help() {
  return help_of<MergeOptions>(
      "gdal_spt_merge [options] OUTPUT.spt INPUT...",
      "Merges vector files, zip archives and folders into one SPT data set, on all cores.\n"
      "Files with TIGER/Line names go to one layer for each theme; other layers keep their names.",
      "--optfile for a list of inputs");
}

void run(const std::vector<std::string>& arguments) {
  const auto options = parse_command_line<MergeOptions>(arguments);
  register_drivers();
  const Console console(options.resources, {});
  const MergeResult result = merge_vectors(options, console.progress(), console.notify());
  if (!result.skipped.empty())
    warn("Skipped ", counted(result.skipped.size(), "input"), ":\n  ",
         join(result.skipped, "\n  "));
  console.finish(
      cat(options.output, ": merged ", counted(result.features, "feature"), " from ",
          counted(result.inputs, "input"), "; its ",
          result.layers.size() == 1 ? "layer is " : "layers are ", join(result.layers, ", ")),
      "");
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool({"gdal_spt_merge", spt::help(), "", spt::run}, argc, argv);
}
