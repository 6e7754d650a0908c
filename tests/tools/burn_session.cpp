// Runs many burns in one process, so that the tests start CUDA, or a sanitizer, only once.
//
// Each line of input is a folder and then a command line, separated by tabs; --config options last
// for that line, and a first argument "map" draws a map. The answer is the burn's messages and then
// a line "exit 0" or "exit 1".
#include <cpl_string.h>
#include <gdal.h>

#include <filesystem>
#include <iostream>

#include "apps/tool.h"
#include "lib/burn/burn.h"
#include "lib/gdal/guard.h"
#include "lib/map/picture.h"

namespace spt {
namespace {

int burn_line(const std::string& line) {
  const CPLStringList given(CSLTokenizeString2(line.c_str(), "\t", CSLT_ALLOWEMPTYTOKENS));
  std::filesystem::current_path(given[0]);
  CPLSetConfigOptions(nullptr);
  auto** words = const_cast<char**>(given.List());
  const int count = GDALGeneralCmdLineProcessor(given.size(), &words, 0);
  if (count < 1) return 1;
  const CPLStringList owner(words);
  const Progress silent = [](double) {};
  const Notify print = [](const std::string& notice) { std::cout << notice << '\n'; };
  if (count > 1 && std::string_view(words[1]) == "map") {
    draw_map(parse_command_line<MapOptions>({words + 2, words + count}), silent, print);
  } else {
    burn_vectors(parse_command_line<BurnOptions>({words + 1, words + count}), silent, print);
  }
  return 0;
}

void run(const std::vector<std::string>& /*arguments*/) {
  register_drivers();
  CPLSetErrorHandler(
      [](CPLErr, CPLErrorNum, const char* message) { std::cout << message << '\n'; });
  for (std::string line; std::getline(std::cin, line);) {
    const int status = guarded(1, [&] { return burn_line(line); });
    std::cout << "exit " << status << std::endl;
  }
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool(
      {"spt_burn_session", "A helper for the tests. Start it with the argument -\n", "", spt::run},
      argc, argv);
}
