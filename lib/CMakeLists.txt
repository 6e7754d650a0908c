add_library(spt_apps STATIC ../apps/tool.cpp
  gdal/error_trap.cpp
  options/command_line.cpp
  runtime/resources.cpp
  crs/crs.cpp
  crs/proj_pool.cpp
  crs/proj_string.cpp
  crs/transformation.cpp
  raster/description.cpp
  raster/input.cpp
  raster/output.cpp
  raster/staged_file.cpp
  raster/stretch.cpp
  raster/types.cpp
  vector/input.cpp
  vector/layer_loan.cpp)
target_link_libraries(spt_apps PUBLIC spt_burn spt_driver spt::proj)

add_library(spt_burn_tool STATIC
  burn/burn.cpp
  burn/diagnosis.cpp
  burn/inversion.cpp
  burn/options.cpp
  burn/plan.cpp
  burn/resources.cpp
  burn/tile_loop.cpp
  burn/values.cpp
  grid/grid.cpp
  grid/pixel_transformer.cpp
  grid/placement.cpp
  grid/target_crs.cpp
  vector/band_classes.cpp
  vector/ingest.cpp
  vector/selector.cpp
  vector/source.cpp
  vector/spool.cpp
  vector/wkb_reader.cpp)
target_link_libraries(spt_burn_tool PUBLIC spt_apps spt_cuda)

add_library(spt_fill_tool STATIC
  fill/band_reader.cpp
  fill/cell_aspects.cpp
  fill/fill.cpp
  fill/from_raster.cpp
  fill/from_vectors.cpp
  fill/options.cpp
  fill/solvers.cpp
  fill/surface_writer.cpp
  fill/vector_samples.cpp)
target_link_libraries(spt_fill_tool PUBLIC spt_apps spt_burn_tool spt_fill_cuda)

add_library(spt_change_tool STATIC
  change/change.cpp
  change/fitting.cpp
  change/grid_check.cpp
  change/image_pair.cpp
  change/options.cpp
  change/panel_grid.cpp
  change/panel_store.cpp
  change/report.cpp
  change/result_writer.cpp
  change/stream.cpp)
target_link_libraries(spt_change_tool PUBLIC spt_apps spt_change_cuda)

add_library(spt_merge_tool STATIC
  merge/input_list.cpp
  merge/input_reader.cpp
  merge/layer_union.cpp
  merge/merge.cpp
  merge/options.cpp)
target_link_libraries(spt_merge_tool PUBLIC spt_apps)

add_library(spt_benchmark_tool STATIC
  benchmark/county.cpp
  benchmark/make_benchmark.cpp)
target_link_libraries(spt_benchmark_tool PUBLIC spt_apps)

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
  api/table_api.cpp)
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
