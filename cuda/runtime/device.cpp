#include <mutex>
#include <thread>

#include "cuda/runtime/check.h"
#include "cuda/runtime/device.h"

namespace spt::cuda {
namespace {

struct Attempt {
  std::mutex mutex;
  std::shared_future<std::string> name;  ///< Not valid before start().
  unsigned number = 0;
};

Attempt& latest() {
  static Attempt attempt;
  return attempt;
}

std::string version_text(int version) {
  return cat(version / 1000, '.', version % 1000 / 10);
}

std::string open_device() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
    throw DeviceError("no NVIDIA driver is installed");
  if (driver / 1000 < CUDART_VERSION / 1000) {
    throw DeviceError("the NVIDIA driver supports CUDA ", version_text(driver),
                      " but this build needs ", CUDART_VERSION / 1000,
                      ".0. Update the driver, or build with its CUDA version");
  }
  check(cudaSetDevice(0), "open a GPU");
  check(cudaFree(nullptr), "start CUDA");
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0), "query the GPU");
  return properties.name;
}

}  // namespace

std::string build_description() {
  return "CUDA " + version_text(CUDART_VERSION);
}

bool is_started() {
  const std::lock_guard lock(latest().mutex);
  return latest().name.valid();
}

std::shared_future<std::string> start() {
  Attempt& attempt = latest();
  const std::lock_guard lock(attempt.mutex);
  if (!attempt.name.valid()) {
    std::packaged_task<std::string()> task(open_device);
    std::shared_future<std::string> name = task.get_future();
    // Detached, so that a job which the CPU finishes first need not wait.
    std::thread(std::move(task)).detach();
    attempt.name = std::move(name);
    ++attempt.number;
  }
  return attempt.name;
}

void settle_start() {
  Attempt& attempt = latest();
  std::unique_lock lock(attempt.mutex);
  const std::shared_future<std::string> name = attempt.name;
  const unsigned number = attempt.number;
  lock.unlock();
  try {
    if (name.valid()) name.get();
  } catch (const std::exception&) {
    lock.lock();
    if (attempt.number == number) attempt.name = {};
  }
}

}  // namespace spt::cuda
