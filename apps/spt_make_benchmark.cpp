#include <cstdio>

#include "apps/tool.h"
#include "lib/benchmark/make_benchmark.h"
#include "lib/options/command_line.h"

namespace spt {
namespace {

constexpr std::int64_t kMaxPoints = 1'000'000'000'000;

std::vector<Flag> flags_for(BenchmarkOptions& o, bool& quiet) {
  return {
      {"--points|-points", "N", "How many points to write; the paper has 747302971",
       [&](Values& v) { o.points = static_cast<std::uint64_t>(v.integer(2, kMaxPoints)); }},
      {"--from|-from", "FILE...", "The counties to copy. Default: generated lines",
       [&](Values& v) {
         for (const std::string& path : v.texts()) o.sources.push_back(path);
       }},
      {"--polygons|-polygons", "", "Copy the polygons of --from whole, and not as lines",
       into(o.polygons)},
      {"--encoding|-encoding", "PACKED|RAW", "Default: PACKED",
       [&](Values& v) {
         o.encoding = static_cast<format::Encoding>(v.choice({"RAW", "PACKED"}));
       }},
      {"--threads|-threads", "N", "Default: all cores",
       [&](Values& v) { o.resources.threads = read_thread_count(v); }},
      {"--overwrite|-overwrite", "", "Replace an existing output", into(o.overwrite)},
      {"--quiet|-q", "", "Print only warnings and errors", into(quiet)},
  };
}

std::string help() {
  BenchmarkOptions unused;
  bool quiet = false;
  return cat(
      "Usage: spt_make_benchmark OUTPUT.spt --points N [options]\n\n"
      "Writes a set of any size over the conterminous US, by shifting copies of counties.\n\n",
      describe_flags(flags_for(unused, quiet)));
}

void run(const std::vector<std::string>& arguments) {
  BenchmarkOptions options;
  bool quiet = false;
  const std::vector<std::string> paths = parse_flags(flags_for(options, quiet), arguments);
  if (paths.size() != 1 || options.points == 0)
    throw UsageError("Give one output, and then --points N. See --help");
  options.output = paths.front();
  register_drivers();
  const format::Counts counts = make_benchmark(options, terminal_progress(!quiet));
  const std::string line = cat(options.output, ": wrote ", counts.points, " points in ",
                               counted(counts.features, "record"), " of ",
                               options.sources.empty() ? "generated" : "replicated",
                               options.polygons ? " polygons\n" : " lines\n");
  if (!quiet) std::fputs(line.c_str(), stdout);
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool({"spt_make_benchmark", spt::help(), "", spt::run}, argc, argv);
}
