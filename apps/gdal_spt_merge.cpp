#include <cstdio>

#include "apps/tool.h"
#include "lib/gdal/guard.h"
#include "lib/merge/merge.h"

namespace spt::apps {
namespace {

void run(const std::vector<std::string>& arguments) {
  const MergeOptions options = MergeOptions::parse(arguments);
  register_drivers();
  const MergeResult result = merge_vectors(options, terminal_progress(!options.quiet));
  if (!result.skipped.empty())
    driver::warn("Skipped ", counted(result.skipped.size(), "input"), ":\n  ",
                 join(result.skipped, "\n  "));
  if (options.quiet) return;
  const std::string line =
      cat(options.output, ": merged ", counted(result.features, "feature"), " from ",
          counted(result.inputs, "input"), "; its ",
          result.layers.size() == 1 ? "layer is " : "layers are ", join(result.layers, ", "), '\n');
  std::fputs(line.c_str(), stdout);
}

}  // namespace
}  // namespace spt::apps

int main(int argc, char** argv) {
  spt::apps::run_tool({"gdal_spt_merge", spt::apps::merge_help(), "", spt::apps::run}, argc, argv);
}
