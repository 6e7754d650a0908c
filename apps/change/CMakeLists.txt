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

target_sources(gdal_spt PRIVATE ../api/change_api.cpp)
target_link_libraries(gdal_spt PRIVATE spt_change_tool)
