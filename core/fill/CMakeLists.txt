add_library(spt_fill STATIC
  cholesky.cpp
  cpu_machine.cpp
  multigrid.cpp
  runs.cpp
  samples.cpp
  solver.cpp
  voids.cpp)
target_link_libraries(spt_fill PUBLIC spt_common PRIVATE spt::eigen)
# Eigen is slow to compile, and the inlining of the CPU's loops should not depend on their neighbours.
set_source_files_properties(cholesky.cpp cpu_machine.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
