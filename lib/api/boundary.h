// What every function of the C API does on the way in and out.
#pragma once

#include <gdal_priv.h>

#include <chrono>

#include "core/common/progress.h"
#include "cuda/runtime/device.h"
#include "lib/api/gdal_spt.h"
#include "lib/gdal/guard.h"
#include "lib/options/groups.h"

namespace spt::api {

/// The frame of every exported function. It registers the driver, and returns what `body` does.
/// If it throws, reports through CPLError and returns `on_failure`.
template <typename Result, typename Body>
Result api_call(Result on_failure, Body body) noexcept {
  const Result result = guarded(on_failure, [&] {
    SPTRegister();
    return body();
  });
  // A job that the CPU finishes first leaves CUDA starting on a thread of its own. A tool ends
  // without tidying up, but another program would tear CUDA down under that thread.
  cuda::settle_start();
  return result;
}

/// Throws UsageError for null. `name` is the parameter's.
template <typename T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) throw UsageError("The argument '", name, "' is NULL");
  return *pointer;
}

inline std::vector<std::string> to_arguments(CSLConstList list) {
  return {list, list + CSLCount(list)};
}

template <typename Options>
Options* new_options(CSLConstList arguments) {
  return api_call<Options*>(
      nullptr, [&] { return new Options(parse_options<Options>(to_arguments(arguments))); });
}

/// Opens an output that has just been written, read-only.
GDALDatasetH open_result(const std::string& path, unsigned kind);

/// A GDAL progress function, as the library functions want it.
class Reporter {
 public:
  Reporter(GDALProgressFunc function, void* data) : function_(function), data_(data) {}

  Progress progress();
  Notify notify(bool quiet);

 private:
  void report(double done, const char* notice);

  GDALProgressFunc function_;
  void* data_;
  double done_ = -1;
  std::chrono::steady_clock::time_point last_call_;
};

}  // namespace spt::api
