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

target_sources(gdal_spt PRIVATE "${PROJECT_SOURCE_DIR}/apps/api/fill_api.cpp")
target_link_libraries(gdal_spt PRIVATE spt_fill_tool)
