# Takes the sources as one list, and then what the program links. bench/ uses it too.
function(spt_add_test_program name sources)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN})
  if(SPT_INSTALL_TESTS)
    install(TARGETS ${name})
  endif()
endfunction()

spt_add_test_program(spt_project_points tools/project_points.cpp spt_tool spt_project_cuda)
spt_add_test_program(spt_burn_session tools/burn_session.cpp spt_tool spt_burn_job spt_map_job)

# It lies beside the programs, because the tests find it on PATH. A preloaded library cannot be
# sanitized unless every program that loads it is.
add_library(spt_fault_shim MODULE tools/fault_shim.c)
target_link_libraries(spt_fault_shim PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(spt_fault_shim PROPERTIES
  PREFIX "" LINK_OPTIONS "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
if(SPT_INSTALL_TESTS)
  install(TARGETS spt_fault_shim LIBRARY DESTINATION bin)
endif()

add_library(spt_old_cuda_driver MODULE tools/old_cuda_driver.c)
set_target_properties(spt_old_cuda_driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LINK_OPTIONS ""
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/old_cuda_driver")
if(SPT_INSTALL_TESTS)
  install(TARGETS spt_old_cuda_driver LIBRARY DESTINATION bin/old_cuda_driver)
endif()

# The paper's solvers serve only the tests and a benchmark.
add_library(spt_conduction STATIC ../bench/fill/conduction.cpp)
target_link_libraries(spt_conduction PUBLIC spt_fill)

find_package(GTest CONFIG QUIET)
if(NOT GTest_FOUND)
  message(STATUS "Without GoogleTest: the C++ tests are not built")
  return()
endif()

# A conda GoogleTest needs the C++ runtime that came with it, which may be newer than the compiler's.
cmake_path(SET gtest_runtime NORMALIZE "${GTest_DIR}/../../libstdc++.so.6")
cmake_path(GET gtest_runtime PARENT_PATH gtest_library_dir)
if(EXISTS "${gtest_runtime}" AND NOT gtest_library_dir IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
  target_link_libraries(GTest::gtest INTERFACE "${gtest_runtime}")
endif()

# One program for each folder, so that the sanitizer builds need neither GDAL's code nor CUDA.
function(spt_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*_test.cpp")
  if(sources)
    spt_add_test_program(spt_${folder}_tests "${sources}" GTest::gtest_main spt::highway ${ARGN})
    add_test(NAME ${folder} COMMAND spt_${folder}_tests)
  endif()
endfunction()

spt_add_tests(format spt_format spt_common)
target_sources(spt_format_tests PRIVATE format/memory_storage.cpp format/samples.cpp)
spt_add_tests(project spt_project)
spt_add_tests(burn spt_burn)
spt_add_tests(change spt_change)
spt_add_tests(fill spt_conduction)
spt_add_tests(api gdal_spt Threads::Threads)
