// Stands in for this folder when there is no CUDA compiler.
#include "cuda/project/point_worker.h"
#include "cuda/runtime/device.h"

namespace spt::cuda {
namespace {

constexpr const char* kReason =
    "this build of gdal-spt is CPU-only. Install CUDA 12 or later and build again";

}  // namespace

std::string build_description() {
  return "CPU-only";
}

bool is_started() {
  return false;
}

void settle_start() {}

std::shared_future<std::string> start() {
  std::promise<std::string> never;
  never.set_exception(std::make_exception_ptr(DeviceError(kReason)));
  return never.get_future();
}

std::unique_ptr<burn::Backend> make_burn_backend(unsigned /*lanes*/,
                                                 const burn::Tuning& /*tuning*/) {
  throw DeviceError(kReason);
}

std::unique_ptr<PointWorker> make_point_worker() {
  throw DeviceError(kReason);
}

}  // namespace spt::cuda
