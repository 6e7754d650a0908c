spt_add_library(spt_lib gdal runtime options crs raster
  PUBLIC spt_common spt_project spt_driver spt_cuda spt::proj
  PRIVATE spt::isal spt::tiff)
spt_add_library(spt_vector vector grid PUBLIC spt_lib spt_source)
spt_add_library(spt_drawing drawing PUBLIC spt_vector spt_burn_cuda)
spt_add_library(spt_burn_job burn PUBLIC spt_drawing)
spt_add_library(spt_zonal_job zonal PUBLIC spt_drawing spt_zonal)
spt_add_library(spt_map_job map PUBLIC spt_drawing)
cmake_path(GET SPT_GDAL_LIBRARY_DIR PARENT_PATH spt_gdal_prefix)
target_compile_definitions(spt_map_job PRIVATE SPT_GDAL_PREFIX="${spt_gdal_prefix}")
if(TARGET spt::freetype)
  target_link_libraries(spt_map_job PRIVATE spt::freetype)
  target_compile_definitions(spt_map_job PRIVATE SPT_HAVE_FREETYPE)
endif()
if(TARGET spt::http AND SPT_LEAFLET_DIR)
  include(PageFiles)
  spt_write_page_files("${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp")
  spt_add_library(spt_serve serve PUBLIC spt_map_job PRIVATE spt::http)
  target_sources(spt_serve PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp")
  target_compile_definitions(spt_serve INTERFACE SPT_HAVE_SERVER)
endif()
spt_add_library(spt_fill_job fill PUBLIC spt_vector spt_fill_cuda)
spt_add_library(spt_change_job change PUBLIC spt_lib spt_change_cuda)
spt_add_library(spt_merge_job merge PUBLIC spt_vector)
spt_add_library(spt_benchmark_job benchmark PUBLIC spt_vector)

# The C API. It is never unloaded, because GDAL keeps pointers to its driver.
file(GLOB api_sources CONFIGURE_DEPENDS api/*.cpp transform/*.cpp)
add_library(gdal_spt SHARED ${api_sources})
target_link_libraries(gdal_spt
  PRIVATE spt_burn_job spt_change_job spt_fill_job spt_map_job spt_merge_job spt_zonal_job spt_project_cuda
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
