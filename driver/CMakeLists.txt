# The tools link this too, so they read and write triples whether or not GDAL finds the plugin.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/plugin.cpp$")
add_library(spt_driver STATIC ${sources})
target_link_libraries(spt_driver PUBLIC spt_format GDAL::GDAL)

spt_add_plugin(ogr_SPT plugin.cpp)
target_link_libraries(ogr_SPT PRIVATE spt_driver)
