// The GPU as a machine for the fill's solvers. It needs no CUDA header.
#pragma once

#include "core/fill/machine.h"

namespace spt::cuda {

/// Waits for start(). It and the machine throw DeviceError.
std::unique_ptr<fill::Machine> make_fill_machine();

}  // namespace spt::cuda
