#pragma once

#include <cuda_runtime_api.h>

namespace spt::cuda {

/// All our work is on the first visible GPU, but CUDA creates and launches on the one that the
/// thread has chosen, and a caller's thread may have chosen another. This chooses ours for a scope.
class OnFirstGpu {
 public:
  OnFirstGpu() {
    // If CUDA has failed, so does the call that follows.
    if (cudaGetDevice(&callers_) == cudaSuccess && callers_ != 0) cudaSetDevice(0);
  }
  OnFirstGpu(const OnFirstGpu&) = delete;
  OnFirstGpu& operator=(const OnFirstGpu&) = delete;
  ~OnFirstGpu() {
    if (callers_ != 0) cudaSetDevice(callers_);
  }

 private:
  int callers_ = 0;
};

}  // namespace spt::cuda
