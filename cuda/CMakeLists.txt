# The runtime knows no job. It looks for the driver only when it is first used, so one binary also
# runs where there is none.
if(SPT_HAVE_CUDA)
  spt_add_library(spt_cuda runtime PUBLIC spt_common CUDA::cudart_static)
else()
  add_library(spt_cuda STATIC without_cuda.cpp)
endif()

# Each job's kernels are a library of their own, so that no tool loads another's.
foreach(job burn change fill project)
  if(SPT_HAVE_CUDA)
    spt_add_library(spt_${job}_cuda ${job} PUBLIC spt_${job} spt_cuda)
  else()
    add_library(spt_${job}_cuda INTERFACE)
    target_link_libraries(spt_${job}_cuda INTERFACE spt_${job} spt_cuda)
  endif()
endforeach()
