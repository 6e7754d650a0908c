// The one policy for -device: when a job turns to the GPU, and what happens if that fails.
#pragma once

#include "core/common/error.h"
#include "core/common/progress.h"
#include "cuda/runtime/device.h"
#include "lib/runtime/resources.h"

namespace spt {

/// Returns what `work` does, and adds the remedy to a DeviceError.
auto explaining_gpu_failure(const auto& work,
                            std::string_view remedy = "-device auto falls back to the CPU") {
  try {
    return work();
  } catch (const DeviceError& error) {
    throw DeviceError("The GPU cannot be used: ", error.what(), ". ", remedy);
  }
}

/// The choice of one job, or of one window of a burn. With `auto` it starts on the CPU, and turns
/// to the GPU at most once.
class DeviceChoice {
 public:
  /// With `gpu` this starts CUDA, and throws if that fails at once, as it does without a driver.
  explicit DeviceChoice(Device device);

  bool wants_gpu() const { return wants_gpu_; }
  /// With `auto`, starts CUDA and turns to the GPU.
  void prefer_gpu();
  /// Does so if work that would take the CPU this long repays the start. Returns wants_gpu().
  bool consider(double cpu_seconds);
  /// Leaves the rest of the job to the CPU, and tells the user why.
  void give_up(const std::string& cause, const Notify& notify);
  /// With `gpu`, waits for CUDA and throws unless there is a GPU, even if it has had nothing to do.
  void confirm() const;

  /// Returns what `on_gpu` does if the GPU is wanted, and otherwise what `on_cpu` does. With
  /// `auto`, `on_cpu` also does the work again after a failure of the GPU.
  auto run(const auto& on_gpu, const auto& on_cpu, const Notify& notify) {
    if (device_ == Device::gpu) return explaining_gpu_failure(on_gpu);
    try {
      if (wants_gpu_) return on_gpu();
    } catch (const DeviceError& error) {
      give_up(error.what(), notify);
    }
    return on_cpu();
  }

 private:
  Device device_;
  bool wants_gpu_;
};

/// Whether CUDA has started, or has failed to. Asks it to start, and never waits.
bool is_gpu_start_over();

}  // namespace spt
