add_library(spt_change STATIC
  cca.cpp
  cpu_pixels.cpp
  cpu_window.cpp
  mad.cpp
  moments.cpp
  streaming_cca.cpp)
target_link_libraries(spt_change PUBLIC spt_common PRIVATE spt::eigen spt::highway)

# Highway compiles the CPU's kernels once for each instruction set, by including them again.
set_source_files_properties(cca.cpp cpu_pixels.cpp cpu_window.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Lets the compiler turn a choice between two numbers into vector code. It changes no result.
set_source_files_properties(cpu_pixels.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
