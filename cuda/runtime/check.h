#pragma once

#include <cuda_runtime_api.h>

#include "core/common/error.h"

namespace spt::cuda {

/// `action` completes "cannot ...".
inline void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Otherwise the next launch would be blamed.
  const std::string message = cat("cannot ", action, ": ", cudaGetErrorString(status));
  if (status != cudaErrorMemoryAllocation) throw DeviceError(message);
  throw DeviceMemoryError(message, ". Free some GPU memory, or lower -wm or -threads");
}

}  // namespace spt::cuda
