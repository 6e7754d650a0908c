#include "lib/runtime/device.h"

namespace spt {

bool is_gpu_start_over() {
  return cuda::start().wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

DeviceChoice::DeviceChoice(Device device) : device_(device), wants_gpu_(device == Device::gpu) {
  if (wants_gpu_ && is_gpu_start_over()) confirm();
}

void DeviceChoice::prefer_gpu() {
  if (device_ != Device::automatic) return;
  wants_gpu_ = true;
  cuda::start();
}

bool DeviceChoice::consider(double cpu_seconds) {
  if (device_ != Device::automatic || wants_gpu_) return wants_gpu_;
  // What starting and stopping CUDA adds to a process; see docs/performance.md.
  constexpr double kStartSeconds = 0.4;
  // A later job in the same process pays about this share of that, for streams and pinned buffers.
  constexpr double kWarmShare = 0.1;
  const double share = cuda::is_started() ? kWarmShare : 1;
  if (cpu_seconds >= share * configured_number("SPT_GPU_START_SECONDS", kStartSeconds))
    prefer_gpu();
  return wants_gpu_;
}

void DeviceChoice::give_up(const std::string& cause, const Notify& notify) {
  device_ = Device::cpu;
  wants_gpu_ = false;
  notify(cat("The GPU is not used (", cause, "), so the CPU does the work."));
}

void DeviceChoice::confirm() const {
  if (device_ == Device::gpu) explaining_gpu_failure([] { return cuda::start().get(); });
}

}  // namespace spt
