# Finds the libraries and, if there is one, the CUDA compiler. Sets SPT_HAVE_CUDA.

# pip may be run from an environment that is not the active one.
set(spt_environment "$ENV{CONDA_PREFIX}")
if(SKBUILD)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c "import sys; print(sys.base_prefix)"
    OUTPUT_VARIABLE spt_environment OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(EXISTS "${spt_environment}/conda-meta" AND EXISTS "${spt_environment}/include/gdal.h")
  list(PREPEND CMAKE_PREFIX_PATH "${spt_environment}")
endif()

set(spt_hint "
On Debian or Ubuntu: apt install libgdal-dev libproj-dev libhwy-dev libxxhash-dev libzstd-dev libeigen3-dev
With conda: conda install -c conda-forge libgdal-core libhwy xxhash zstd eigen")

if(NOT SPT_CORE_ONLY)
  # GDAL's package accepts no version range, so the version is compared here.
  find_package(GDAL CONFIG QUIET)
  if(NOT GDAL_FOUND OR GDAL_VERSION VERSION_LESS 3.6)
    message(FATAL_ERROR "gdal-spt needs GDAL 3.6 or later with its headers (libgdal-dev). ${spt_hint}")
  endif()
  get_target_property(spt_gdal_library GDAL::GDAL LOCATION)
  cmake_path(GET spt_gdal_library PARENT_PATH SPT_GDAL_LIBRARY_DIR)
  message(STATUS "GDAL ${GDAL_VERSION} in ${SPT_GDAL_LIBRARY_DIR}")
  # A conda GDAL brings the C++ runtime that it needs, which may be newer than the compiler's.
  if(EXISTS "${SPT_GDAL_LIBRARY_DIR}/libstdc++.so.6" AND NOT SPT_GDAL_LIBRARY_DIR IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    target_link_libraries(GDAL::GDAL INTERFACE "${SPT_GDAL_LIBRARY_DIR}/libstdc++.so.6")
  endif()
endif()

# Looks beside GDAL first: two copies of PROJ or zstd in one process do not work.
function(spt_find_dependency name header library package)
  find_path(SPT_${name}_INCLUDE_DIR ${header} HINTS "${SPT_GDAL_LIBRARY_DIR}/../include"
    PATH_SUFFIXES eigen3)
  if(library)
    find_library(SPT_${name}_LIBRARY ${library} HINTS "${SPT_GDAL_LIBRARY_DIR}")
  endif()
  if(NOT SPT_${name}_INCLUDE_DIR OR (library AND NOT SPT_${name}_LIBRARY))
    message(FATAL_ERROR "gdal-spt needs ${header} (${package}). ${spt_hint}")
  endif()
  add_library(spt::${name} INTERFACE IMPORTED)
  target_include_directories(spt::${name} INTERFACE "${SPT_${name}_INCLUDE_DIR}")
  target_link_libraries(spt::${name} INTERFACE ${SPT_${name}_LIBRARY})
endfunction()

spt_find_dependency(zstd zstd.h zstd libzstd-dev)
spt_find_dependency(highway hwy/highway.h hwy libhwy-dev)
spt_find_dependency(xxhash xxhash.h "" libxxhash-dev)
spt_find_dependency(eigen Eigen/Core "" libeigen3-dev)
find_package(Threads REQUIRED)
if(SPT_CORE_ONLY)
  return()
endif()
spt_find_dependency(proj proj.h proj libproj-dev)

set(SPT_HAVE_CUDA OFF)
if(SPT_CUDA)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(SPT_NVCC nvcc PATHS /usr/local/cuda/bin)
    if(SPT_NVCC)
      set(CMAKE_CUDA_COMPILER "${SPT_NVCC}")
    endif()
  endif()
  if(CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX})
    find_package(CUDAToolkit QUIET)
  endif()
  if(CUDAToolkit_FOUND AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12)
    # Machine code also runs on later minor versions; the PTX serves every other GPU.
    set(spt_all_architectures 75 80-real 90-real)
    if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
      list(APPEND spt_all_architectures 100-real 120-real)
    endif()
    # The first that is not empty counts. The choice of ./dev is not cached, so no package inherits it.
    foreach(choice "$ENV{CUDAARCHS}" "$ENV{SPT_DEV_CUDAARCHS}" "${spt_all_architectures}")
      if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
        set(CMAKE_CUDA_ARCHITECTURES ${choice})
      endif()
    endforeach()
    enable_language(CUDA)
    set(SPT_HAVE_CUDA ON)
  endif()
endif()
if(SPT_HAVE_CUDA)
  message(STATUS "CUDA ${CUDAToolkit_VERSION}, for architectures ${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "Without CUDA 12 or later: this build is CPU-only")
endif()
