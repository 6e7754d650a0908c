# Takes the library, the source that stands in for it without CUDA, and its own sources.
function(spt_add_cuda_library name stand_in)
  if(SPT_HAVE_CUDA)
    add_library(${name} STATIC ${ARGN})
    # The static runtime looks for the driver only when it is first used, so one binary also runs
    # where there is none.
    target_link_libraries(${name} PRIVATE CUDA::cudart_static)
  else()
    add_library(${name} STATIC ${stand_in})
  endif()
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
endfunction()

spt_add_cuda_library(spt_cuda without_cuda.cpp
  burn/cover_kernels.cu
  burn/gpu_backend.cpp
  burn/gpu_lane.cpp
  burn/mark_kernels.cu
  burn/ring_kernels.cu
  burn/strip_kernels.cu
  burn/transfer_kernels.cu
  project/point_worker.cu
  runtime/callers_arrays.cpp
  runtime/device.cpp
  runtime/launcher.cpp)
target_link_libraries(spt_cuda PUBLIC spt_burn)

# These are apart, so that the burn does not load their kernels.
spt_add_cuda_library(spt_change_cuda change/without_cuda.cpp change/gpu_pixels.cu change/gpu_window.cu)
target_link_libraries(spt_change_cuda PUBLIC spt_change spt_cuda)
spt_add_cuda_library(spt_fill_cuda fill/without_cuda.cpp fill/gpu_machine.cu)
target_link_libraries(spt_fill_cuda PUBLIC spt_cuda spt_fill)
