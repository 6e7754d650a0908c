cmake_minimum_required(VERSION 3.22)
project(gdal-spt VERSION 1.0.0 LANGUAGES C CXX
  DESCRIPTION "GDAL format and GPU rasterizer for huge vector data")

option(SPT_CUDA "Build the GPU backend if a CUDA compiler is found" ON)
option(SPT_CORE_ONLY "Build only core/ and, when asked for by name, its tests. Needs no GDAL" OFF)
option(SPT_GDAL_COMMAND "Build the plugin for .sptmap and, from GDAL 3.11 on, for the subcommands of `gdal vector`" ON)
option(SPT_TESTS "Build the test and benchmark programs" ON)
option(SPT_INSTALL_TESTS "Install the test and benchmark programs too" OFF)
option(SPT_WERROR "Treat warnings as errors" OFF)
set(SPT_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Dependencies)
include(CompilerOptions)

add_subdirectory(core)
if(SPT_CORE_ONLY)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
  return()
endif()

include(Installation)
add_subdirectory(driver)
add_subdirectory(cuda)
add_subdirectory(lib)
add_subdirectory(apps)
add_subdirectory(python)

if(SPT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

include(DebianPackage)
