// Arrays that another library, such as CuPy or PyTorch, keeps on the GPU.
#pragma once

namespace spt::cuda {

/// Throws UsageError unless our kernels can reach `value`. A kernel that met another address would
/// ruin the caller's CUDA context along with ours.
void require_on_gpu(const double* value);

/// Waits for the work in a cudaStream_t of the caller's.
void wait_for_callers(void* stream);

}  // namespace spt::cuda
