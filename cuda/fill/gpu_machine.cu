#include "cuda/fill/gpu_machine.cuh"
#include "cuda/fill/gpu_machine.h"
#include "cuda/runtime/device.h"

namespace spt::cuda {

std::unique_ptr<fill::Machine> make_fill_machine() {
  start().get();
  return std::make_unique<GpuMachine<fill::Step>>();
}

}  // namespace spt::cuda
