# The runtime knows no job. It looks for the driver only when it is first used, so one binary also
# runs where there is none.
if(SPT_HAVE_CUDA)
  add_library(spt_cuda STATIC runtime/callers_arrays.cpp runtime/device.cpp runtime/launcher.cpp)
  target_link_libraries(spt_cuda PUBLIC CUDA::cudart_static)
else()
  add_library(spt_cuda STATIC without_cuda.cpp)
endif()
target_link_libraries(spt_cuda PUBLIC spt_common)

# Each job's kernels are a library of their own, so that no tool loads another's.
foreach(job burn change fill project)
  if(SPT_HAVE_CUDA)
    file(GLOB sources CONFIGURE_DEPENDS ${job}/*.cu ${job}/*.cpp)
    add_library(spt_${job}_cuda STATIC ${sources})
    target_link_libraries(spt_${job}_cuda PUBLIC spt_${job} spt_cuda)
  else()
    add_library(spt_${job}_cuda INTERFACE)
    target_link_libraries(spt_${job}_cuda INTERFACE spt_${job} spt_cuda)
  endif()
endforeach()
