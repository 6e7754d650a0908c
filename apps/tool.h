// What every tool's main() shares: GDAL's general options, signals, the progress bar and the exit
// code.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/common/progress.h"

namespace spt::apps {

struct Tool {
  std::string name;
  std::string help;
  std::string build;  ///< Shown by --version.
  std::function<void(const std::vector<std::string>& arguments)> run;
};

/// Never returns: it leaves without running static destructors, which would wait for CUDA.
[[noreturn]] void run_tool(const Tool& tool, int argc, char** argv);

/// Registers this build's SPT driver, and then GDAL's drivers.
void register_drivers();

/// Throws Cancelled after Ctrl-C or SIGTERM. If `visible`, shows GDAL's bar once the work has taken
/// long.
Progress terminal_progress(bool visible);

/// What a tool that writes rasters prints, under -q and -timing.
class Console {
 public:
  /// Any of `outputs` may be standard output, which then carries nothing else.
  Console(bool quiet, bool timing, std::initializer_list<std::string> outputs);

  Progress progress() const { return terminal_progress(!quiet_ && stdout_is_free_); }
  Notify notify() const;
  void finish(const std::string& summary, const std::string& timing_json) const;

 private:
  bool quiet_;
  bool timing_;
  bool stdout_has_data_;
  bool stdout_is_free_;
};

}  // namespace spt::apps
