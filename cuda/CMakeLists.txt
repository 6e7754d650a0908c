if(SPT_HAVE_CUDA)
  add_library(spt_cuda STATIC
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
  # The static runtime looks for the driver only when it is first used, so one binary also runs
  # where there is none.
  target_link_libraries(spt_cuda PRIVATE CUDA::cudart_static)
else()
  add_library(spt_cuda STATIC without_cuda.cpp)
endif()
target_link_libraries(spt_cuda PUBLIC spt_burn)
set_target_properties(spt_cuda PROPERTIES UNITY_BUILD OFF)

add_subdirectory(change)
add_subdirectory(fill)
