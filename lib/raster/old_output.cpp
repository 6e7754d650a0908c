#include "lib/raster/old_output.h"

#include <filesystem>

#include "core/common/text.h"
#include "lib/gdal/datasets.h"

namespace spt {
namespace {

// Null if it cannot be opened. Its damage is of no interest, since it is going.
GDALDatasetUniquePtr open_quietly(const std::string& path) {
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  return GDALDatasetUniquePtr(GDALDataset::Open(path.c_str(), GDAL_OF_RASTER));
}

}  // namespace

std::vector<std::string> side_files_of(const std::string& path) {
  std::vector<std::string> files = {path + ".aux.xml", path + ".ovr", path + ".msk"};
  const std::string stem = std::filesystem::path(path).replace_extension().string();
  if (is_shapefile(path))
    return {stem + ".prj", stem + ".cpg", stem + ".qix", stem + ".sbn", stem + ".sbx"};
  if (lower_case(path).ends_with(".csv")) files.push_back(stem + ".csvt");
  const GDALDatasetUniquePtr old = exists(path) ? open_quietly(path) : nullptr;
  // These list the rasters that they are made from.
  if (!old || is_of_driver(*old, {"VRT", "GTI", "DIMAP"})) return files;
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  add_files_of(*old, files);
  // A driver may list files that a whole folder shares, such as a satellite's METADATA.DIM.
  std::erase_if(files, [&](const std::string& file) {
    return file == path || !file.starts_with(stem + '.') || file.starts_with(path + '/') ||
           is_crs_of_a_shapefile(file);
  });
  return files;
}

bool is_raster_folder(const std::string& path, const GDALDriver* driver) {
  const GDALDatasetUniquePtr old = open_quietly(path);
  return old && old->GetDriver() == driver;
}

bool is_shapefile(const std::string& path) {
  return lower_case(path).ends_with(".shp");
}

bool is_crs_of_a_shapefile(const std::string& path) {
  std::filesystem::path file = path;
  return lower_case(file.extension().string()) == ".prj" && exists(path) &&
         (exists(file.replace_extension(".shp")) || exists(file.replace_extension(".SHP")));
}

}  // namespace spt
