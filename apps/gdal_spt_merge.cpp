#include <cstdio>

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
  const MergeResult result = merge_vectors(options, terminal_progress(!options.resources.quiet));
  if (!result.skipped.empty())
    warn("Skipped ", counted(result.skipped.size(), "input"), ":\n  ",
         join(result.skipped, "\n  "));
  if (options.resources.quiet) return;
  const std::string line =
      cat(options.output, ": merged ", counted(result.features, "feature"), " from ",
          counted(result.inputs, "input"), "; its ",
          result.layers.size() == 1 ? "layer is " : "layers are ", join(result.layers, ", "), '\n');
  std::fputs(line.c_str(), stdout);
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool({"gdal_spt_merge", spt::help(), "", spt::run}, argc, argv);
}
