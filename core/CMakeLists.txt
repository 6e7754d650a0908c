spt_add_library(spt_common common PUBLIC Threads::Threads)
spt_add_library(spt_format format PUBLIC spt_common PRIVATE spt::highway spt::xxhash spt::zstd)
spt_add_library(spt_project project PRIVATE spt::highway)
spt_add_library(spt_source source PUBLIC spt_common spt_format spt_project)
spt_add_library(spt_burn burn PUBLIC spt_source PRIVATE spt::highway)
spt_add_library(spt_zonal zonal PUBLIC spt_burn PRIVATE spt::highway)
spt_add_library(spt_change change PUBLIC spt_common PRIVATE spt::eigen spt::highway)
spt_add_library(spt_fill fill PUBLIC spt_common PRIVATE spt::eigen)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(format/checksum_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
else()
  set_source_files_properties(format/checksum_avx2.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
# Lets the compiler turn a choice between two numbers into vector code. It changes no result.
set_source_files_properties(burn/host_inker.cpp burn/host_outline.cpp change/cpu_pixels.cpp zonal/total.cpp
  PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

set_source_files_properties(
  # These are compiled once for each instruction set, most by including themselves again.
  format/checksum.cpp format/point_decode.cpp project/simd.cpp burn/pixel_strip.cpp
  burn/host_outline.cpp burn/host_inker.cpp burn/wide_lines.cpp
  change/cpu_pixels.cpp change/cpu_window.cpp zonal/total.cpp
  # Eigen is slow to compile, and the inlining of the CPU's loops should not depend on their neighbours.
  change/cca.cpp fill/cholesky.cpp burn/host_drawer.cpp burn/host_shares.cpp
  burn/plain_lines.cpp fill/cpu_machine.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
