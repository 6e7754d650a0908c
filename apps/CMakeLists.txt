add_library(spt_apps STATIC
  common/command_line.cpp
  common/crs.cpp
  common/error_trap.cpp
  common/layer_loan.cpp
  common/proj_pool.cpp
  common/proj_string.cpp
  common/raster_description.cpp
  common/raster_input.cpp
  common/raster_output.cpp
  common/raster_types.cpp
  common/resources.cpp
  common/staged_file.cpp
  common/stretch.cpp
  common/tool.cpp
  common/transformation.cpp
  common/vector_input.cpp)
target_link_libraries(spt_apps PUBLIC spt_burn spt_driver spt::proj)

# A tool is a library function and a thin main.
function(spt_add_tool name folder)
  list(TRANSFORM ARGN PREPEND "${folder}/")
  add_library(spt_${folder}_tool STATIC ${ARGN})
  target_link_libraries(spt_${folder}_tool PUBLIC spt_apps)
  add_executable(${name} ${folder}/main.cpp)
  target_link_libraries(${name} PRIVATE spt_${folder}_tool)
  spt_install_tool(${name})
endfunction()

spt_add_tool(gdal_gpu_burn burn
  band_classes.cpp
  burn.cpp
  burn_job.cpp
  diagnosis.cpp
  grid.cpp
  inversion.cpp
  layer_scan.cpp
  options.cpp
  pixel_transformer.cpp
  placement.cpp
  resources.cpp
  source.cpp
  spool.cpp
  styler.cpp
  target_crs.cpp
  tile_loop.cpp
  values.cpp
  wkb_reader.cpp)
target_link_libraries(spt_burn_tool PUBLIC spt_cuda)

spt_add_tool(gdal_gpu_fill fill
  band_reader.cpp
  cell_aspects.cpp
  fill.cpp
  from_raster.cpp
  from_vectors.cpp
  options.cpp
  solvers.cpp
  surface_writer.cpp
  vector_samples.cpp)
target_link_libraries(spt_fill_tool PUBLIC spt_burn_tool spt_fill_cuda)

spt_add_tool(gdal_gpu_change change
  change.cpp
  fitting.cpp
  grid_check.cpp
  image_pair.cpp
  options.cpp
  panel_grid.cpp
  panel_store.cpp
  report.cpp
  result_writer.cpp
  stream.cpp)
target_link_libraries(spt_change_tool PUBLIC spt_change_cuda)

spt_add_tool(gdal_spt_merge merge input_list.cpp input_reader.cpp layer_union.cpp merge.cpp options.cpp)
spt_add_tool(spt_make_benchmark make_benchmark county.cpp make_benchmark.cpp)

# The C API. It is never unloaded, because GDAL keeps pointers to its driver.
add_library(gdal_spt SHARED
  api/boundary.cpp
  api/burn_api.cpp
  api/change_api.cpp
  api/endpoints.cpp
  api/fill_api.cpp
  api/merge_api.cpp
  api/transform_api.cpp
  transform/array_transformer.cpp
  "${PROJECT_SOURCE_DIR}/python/native/table.cpp")
target_link_libraries(gdal_spt
  PRIVATE spt_burn_tool spt_change_tool spt_fill_tool spt_merge_tool
  PUBLIC GDAL::GDAL)
target_include_directories(gdal_spt INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/api>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_options(gdal_spt PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map" LINKER:-z,nodelete)
set_target_properties(gdal_spt PROPERTIES
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
spt_install_library(gdal_spt api/gdal_spt.h)

if(SPT_GDAL_COMMAND AND GDAL_VERSION VERSION_GREATER_EQUAL 3.11)
  spt_add_plugin(gdal_GPUBurn gdal_command/gpu_burn.cpp)
  target_link_libraries(gdal_GPUBurn PRIVATE gdal_spt)
  spt_link_plugin_to_library(gdal_GPUBurn)
endif()
