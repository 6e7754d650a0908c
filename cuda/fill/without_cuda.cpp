// Stands in for this folder when there is no CUDA compiler.
#include "core/common/error.h"
#include "cuda/fill/gpu_machine.h"
#include "cuda/runtime/device.h"

namespace spt::cuda {

std::unique_ptr<fill::Machine> make_fill_machine() {
  throw DeviceError(start().get());  // start() throws the reason itself.
}

}  // namespace spt::cuda
