// The sources and the raster outputs that a caller of the C API names.
#pragma once

#include "lib/api/boundary.h"

namespace spt::api {

/// The open data set, or else the path. `parameter` names the path in a message.
DatasetRef input_of(const char* path, GDALDatasetH dataset, std::string_view parameter);
void set_source(SourceOptions& source, const char* path, GDALDatasetH dataset);
/// The same, followed by `more`.
void set_sources(SourceOptions& source, const char* path, GDALDatasetH dataset,
                 std::vector<DatasetRef> more);

/// Gives an empty name for null. Refuses a name that cannot be opened afterwards.
std::string output_path(const char* given);

/// Whether -of asks for a raster in memory. That is no format of a file, so it is taken out.
bool takes_memory_format(OutputOptions& output);

/// Names the output, unless -of asks for memory.
void set_output(OutputOptions& output, const char* path);

/// Returns a name that still leads to the output if another thread changes the working folder.
std::string location_of(const std::string& path);

/// Runs job(progress, notify), whose result has `in_memory` and as_json(), and returns its raster.
/// That is the caller's own data set, the one in memory, or else the file, opened read-only.
GDALDatasetH run_raster_job(const DatasetRef& output, const ResourceOptions& resources,
                            GDALProgressFunc progress, void* progress_data, const auto& job) {
  const std::string location = location_of(output.name);
  Reporter reporter(progress, progress_data);
  auto result = job(reporter.progress(), reporter.notify(resources.quiet));
  reporter.notify(!resources.timing)(result.as_json());
  if (output.dataset != nullptr) return output.dataset;
  return result.in_memory ? result.in_memory.release() : open_result(location, GDAL_OF_RASTER);
}

}  // namespace spt::api
