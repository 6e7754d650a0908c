// What an output that is about to be replaced consists of.
#pragma once

#include <gdal_priv.h>

#include <string>
#include <vector>

namespace spt {

/// The files that describe the raster at `path`, such as a world file or overviews, and would
/// describe another one there wrongly. Some may not exist. None if there is no such raster.
std::vector<std::string> side_files_of(const std::string& path);

/// Whether the folder is a raster of `driver`, as one of Zarr's is, and so may be replaced.
bool is_raster_folder(const std::string& path, const GDALDriver* driver);

/// Whether `path` is a .prj that lies beside a .shp.
bool is_crs_of_a_shapefile(const std::string& path);

bool is_shapefile(const std::string& path);

}  // namespace spt
