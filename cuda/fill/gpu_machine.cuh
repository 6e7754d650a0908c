// Runs each of the fill's steps as a kernel, with a thread for each place.
#pragma once

#include "core/fill/machine.h"
#include "cuda/runtime/launcher.h"

namespace spt::cuda {

template <typename Kind>
struct Launch {
  Kind step;
  fill::Extent extent;
  unsigned warps_per_line;
};

template <typename Kind>
__global__ void __launch_bounds__(kBlockThreads)
    run_step(const __grid_constant__ Launch<Kind> launch) {
  const unsigned warp = blockIdx.x * (kBlockThreads / kWarpSize) + threadIdx.x / kWarpSize;
  const auto line = static_cast<int>(warp / launch.warps_per_line);
  const auto place =
      static_cast<int>(warp % launch.warps_per_line * kWarpSize + threadIdx.x % kWarpSize);
  if (line < launch.extent.lines && place < launch.extent.length) launch.step(line, place);
}

template <typename Steps>
class GpuMachine final : public fill::MachineFor<Steps> {
 public:
  std::shared_ptr<void> allocate(std::size_t bytes) override {
    const auto memory = std::make_shared<DeviceMemory>();
    try {
      // The launcher joins uploads that meet, and one copy may not run into another allocation.
      memory->reserve(bytes + 1);
    } catch (const DeviceMemoryError&) {
      // The runtime would advise -wm, which the fill does not have.
      throw DeviceMemoryError("cannot allocate the ", divide_up<std::size_t>(bytes, 1 << 20),
                              " MiB that the problem needs on the GPU");
    }
    launcher_.zero(memory->as<void>(), bytes);
    return {memory, memory->as<void>()};
  }

  void upload(void* target, const void* source, std::size_t bytes) override {
    launcher_.upload(target, source, bytes);
  }

  void download(void* target, const void* source, std::size_t bytes) override {
    launcher_.download_to(target, source, bytes);
  }

  void run(const Steps& step) override {
    std::visit([this](const auto& kind) { launch(kind); }, step);
  }

 private:
  template <typename Kind>
  void launch(const Kind& step) {
    const fill::Extent extent = step.extent();
    const unsigned warps = divide_up(static_cast<unsigned>(extent.length), kWarpSize);
    launcher_.call(run_step<Kind>, static_cast<std::size_t>(extent.lines) * warps * kWarpSize,
                   Launch<Kind>{step, extent, warps});
  }

  static constexpr std::size_t kStagingBytes = 4 << 20;
  Launcher launcher_{kStagingBytes, false};
};

}  // namespace spt::cuda
