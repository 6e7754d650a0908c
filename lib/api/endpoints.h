// The sources and the raster outputs that a caller of the C API names.
#pragma once

#include "lib/api/boundary.h"
#include "lib/options/groups.h"

namespace spt::api {

/// The open data set, or else the path. `parameter` names the path in a message.
DatasetRef input_of(const char* path, GDALDatasetH dataset, std::string_view parameter);
void set_source(SourceOptions& source, const char* path, GDALDatasetH dataset);

/// Gives an empty name for null. Refuses a name that cannot be opened afterwards.
std::string output_path(const char* given);

/// Whether -of asks for a raster in memory. That is no format of a file, so it is taken out.
bool takes_memory_format(OutputOptions& output);

/// Names the output, unless -of asks for memory.
void set_output(OutputOptions& output, const char* path);

/// A name that still leads to the output if another thread changes the working folder.
std::string location_of(const std::string& path);

/// The raster in memory if there is one, and otherwise the file, opened read-only.
GDALDatasetH hand_over(GDALDatasetUniquePtr in_memory, const std::string& location);

}  // namespace spt::api
