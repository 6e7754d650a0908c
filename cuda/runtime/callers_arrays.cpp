#include "cuda/runtime/callers_arrays.h"

#include <cstdint>

#include "cuda/runtime/check.h"
#include "cuda/runtime/first_gpu.h"

namespace spt::cuda {

void require_on_gpu(const double* value) {
  const OnFirstGpu chosen;
  cudaPointerAttributes place{};
  check(cudaPointerGetAttributes(&place, value), "find out where an array is");
  if (place.type == cudaMemoryTypeDevice && place.device != 0) {
    throw UsageError("An array is on GPU ", place.device,
                     ", and gdal-spt uses only GPU 0. Give each GPU a process, with "
                     "CUDA_VISIBLE_DEVICES");
  }
  if (place.type != cudaMemoryTypeDevice && place.type != cudaMemoryTypeManaged)
    throw UsageError("An array is not in the GPU's memory, or is too short. Copy it there");
  if (reinterpret_cast<std::uintptr_t>(value) % alignof(double) != 0)
    throw UsageError("An array does not start at a multiple of 8 bytes. Copy it");
}

void wait_for_callers(void* stream) {
  const OnFirstGpu chosen;
  check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "wait for the caller's stream");
}

}  // namespace spt::cuda
