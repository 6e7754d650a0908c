// How much of the machine a tool takes: cores, memory, and the GPU.
#pragma once

#include <cstddef>
#include <string>

#include "cuda/runtime/device.h"

namespace spt::apps {

/// From -threads, which is 0 for all cores.
unsigned thread_count(unsigned requested);

/// Of the host, from -wm, which is 0 for the default.
std::size_t working_bytes(std::size_t requested_megabytes);

/// A GDAL configuration option. Throws UsageError unless it is a number from 0 up.
double configured_number(const char* key, double fallback);

/// Whether work that would take the CPU this long repays starting CUDA.
inline bool is_worth_a_gpu(double cpu_seconds) {
  // What starting and stopping CUDA adds to a process; see docs/performance.md.
  constexpr double kStartSeconds = 0.4;
  // Of that, what a later job in the same process pays for its streams and pinned buffers: 0.03 s.
  constexpr double kWarmShare = 0.1;
  const double share = cuda::is_started() ? kWarmShare : 1;
  return cpu_seconds >= share * configured_number("SPT_GPU_START_SECONDS", kStartSeconds);
}

/// The notice that -device auto gives when it falls back.
std::string gpu_unused_notice(const std::string& cause);

}  // namespace spt::apps
