#include "lib/api/endpoints.h"

#include "core/format/members.h"
#include "driver/vsi_storage.h"
#include "lib/raster/output.h"
#include "lib/vector/input.h"

namespace spt::api {

void set_source(apps::BurnOptions& options, const char* path, GDALDatasetH dataset) {
  options.open_source = GDALDataset::FromHandle(dataset);
  if (dataset != nullptr) {
    options.source = name_of(*options.open_source);
    if (!options.open_options.empty())
      throw UsageError(options.source, " is open already, so -oo cannot apply to it");
    return;
  }
  options.source = &required(path, "source");
  // A mapped file that is cut short raises SIGBUS, and a library may not take over that signal.
  if (format::has_spt_extension(options.source)) options.open_options.emplace_back("MMAP=NO");
}

bool names_memory(const std::string& format) {
  return same_name(format, "MEM") || same_name(format, "Memory");
}

std::string output_path(const char* given) {
  std::string path = given != nullptr ? given : "";
  if (path.starts_with("/vsistdout"))
    throw UsageError(path, " cannot be opened afterwards. Write to /vsimem/, and copy that");
  return path;
}

std::string output_path(const char* given, std::string& format) {
  if (!names_memory(format)) return output_path(given);
  format.clear();
  return "";
}

// A name with a colon may be a subdataset's, such as GPKG:file:table.
std::string location_of(const std::string& path) {
  const bool is_subdataset =
      path.find(':') != std::string::npos && !apps::exists(path) && apps::raster_exists(path);
  return path.empty() || is_subdataset ? path : driver::anchored(path);
}

GDALDatasetH hand_over(GDALDatasetUniquePtr in_memory, const std::string& location) {
  return in_memory ? in_memory.release() : open_result(location, GDAL_OF_RASTER);
}

}  // namespace spt::api
