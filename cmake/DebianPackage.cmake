# `cpack` in the build folder makes a .deb for the system's GDAL.

if(NOT SPT_DEBIAN_PLUGIN_DIR)
  return()
endif()

install(DIRECTORY "${PROJECT_SOURCE_DIR}/python/gdal_spt" DESTINATION lib/python3/dist-packages
  COMPONENT debian EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright
  COMPONENT debian EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gdal-spt developers" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "The SPT driver for GDAL, the tools gdal_gpu_burn, gdal_gpu_map, gdal_gpu_zonal,
gdal_gpu_fill, gdal_gpu_change and gdal_spt_merge, their C library and the Python package gdal_spt.")
set(CPACK_COMPONENTS_ALL runtime development debian)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# This ties the package to the one version of libgdal that the plugin works with.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_DEPENDS gdal-bin)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fonts-dejavu-core, python3-numpy, python3-xarray")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libgdal-dev, python3-distributed, python3-rioxarray")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_SOURCE_DIR}/packaging/debian/prerm")
include(CPack)
