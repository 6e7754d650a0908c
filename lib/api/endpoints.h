// The sources and the raster outputs that a caller of the C API names.
#pragma once

#include "lib/api/boundary.h"
#include "lib/burn/options.h"

namespace spt::api {

/// The open data set, or else the path.
void set_source(apps::BurnOptions& options, const char* path, GDALDatasetH dataset);

bool names_memory(const std::string& format);

/// Empty for null. Refuses a name that cannot be opened afterwards.
std::string output_path(const char* given);

/// The same, but empty with -of MEM, which it then takes out of `format`.
std::string output_path(const char* given, std::string& format);

/// A name that still leads to the output if another thread changes the working folder.
std::string location_of(const std::string& path);

/// The raster in memory if there is one, and otherwise the file, opened read-only.
GDALDatasetH hand_over(GDALDatasetUniquePtr in_memory, const std::string& location);

}  // namespace spt::api
