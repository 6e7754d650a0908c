// What every tool's main() shares: GDAL's general options, signals, the progress bar and the exit
// code.
#pragma once

#include "core/common/progress.h"
#include "cuda/runtime/device.h"
#include "lib/options/groups.h"

namespace spt {

/// The help of a tool whose options are `Options`. cmake/ManPage.cmake relies on its layout.
template <typename Options>
std::string help_of(std::string_view usage, std::string_view description,
                    std::string_view example = "--config") {
  return cat("Usage: ", usage, "\n\n", description, "\n\n", describe_flags(Options().flags()),
             "\nGDAL's general options work too, such as ", example, "; see --help-general.\n");
}

struct Tool {
  std::string name;
  std::string help;
  std::string build;  ///< Shown by --version.
  std::function<void(const std::vector<std::string>& arguments)> run;
};

/// Never returns: it leaves without running static destructors, which would wait for CUDA.
[[noreturn]] void run_tool(const Tool& tool, int argc, char** argv);

/// With -device gpu, starts CUDA so that it does beside GDAL. CUDA sets up eight work queues by
/// default, which is a third of its start-up, so a tool says how many it needs.
void prepare_cuda(const Resources& resources, const char* work_queues);

/// Registers this build's SPT driver, and then GDAL's drivers.
void register_drivers();

/// Throws Cancelled after Ctrl-C or SIGTERM. If `visible`, shows GDAL's bar once the work has taken
/// long.
Progress terminal_progress(bool visible);

/// What a tool that writes rasters prints, under -q and -timing.
class Console {
 public:
  /// Any of `outputs` may be standard output, which then carries nothing else.
  Console(const ResourceOptions& options, std::initializer_list<std::string> outputs);

  Progress progress() const { return terminal_progress(!quiet_ && stdout_is_free_); }
  Notify notify() const;
  void finish(const std::string& summary, const std::string& timing_json) const;

 private:
  bool quiet_;
  bool timing_;
  bool stdout_has_data_;
  bool stdout_is_free_;
};

}  // namespace spt
