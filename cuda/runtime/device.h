// Starts CUDA. It needs no CUDA header, and exists in CPU-only builds too.
#pragma once

#include <future>
#include <string>

namespace spt::cuda {

/// "CUDA 13.0", or "CPU-only".
std::string build_description();

/// Starts CUDA on a thread of its own, once for the process. The future gives the GPU's name, or
/// throws a DeviceError that says why none can be used.
std::shared_future<std::string> start();

/// Whether start() has been called.
bool is_started();

/// Waits for a start that is under way. If that has failed, the next start() tries again: the GPU
/// may only have been full or taken.
void settle_start();

}  // namespace spt::cuda
