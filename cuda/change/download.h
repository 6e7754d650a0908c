#pragma once

#include <algorithm>
#include <cstring>

#include "cuda/runtime/launcher.h"

namespace spt::cuda {

/// Waits for the launcher's work, and copies any number of values to the host.
inline void download_all(Launcher& launcher, const double* from, std::size_t count, double* to) {
  const std::size_t step = launcher.ring_bytes() / sizeof(double);
  for (std::size_t first = 0; first < count; first += step) {
    const std::size_t bytes = std::min(step, count - first) * sizeof(double);
    std::memcpy(to + first, launcher.download(from + first, bytes), bytes);
  }
}

}  // namespace spt::cuda
