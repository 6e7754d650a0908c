#include "lib/api/endpoints.h"

#include "driver/vsi_storage.h"
#include "lib/raster/output.h"

namespace spt::api {

DatasetRef input_of(const char* path, GDALDatasetH dataset, std::string_view parameter) {
  GDALDataset* open = GDALDataset::FromHandle(dataset);
  if (open == nullptr) return {&required(path, parameter)};
  // A data set in memory may have no description.
  return {*open->GetDescription() != '\0' ? open->GetDescription() : "The data set", open};
}

void set_source(SourceOptions& source, const char* path, GDALDatasetH dataset) {
  static_cast<DatasetRef&>(source) = input_of(path, dataset, "source");
  if (dataset != nullptr && !source.open.settings.empty())
    throw UsageError(source.name, " is open already, so -oo cannot apply to it");
  // A mapped file that is cut short raises SIGBUS, and a library may not take over that signal.
  source.open.mapping = format::Mapping::never;
}

void set_sources(SourceOptions& source, const char* path, GDALDatasetH dataset,
                 std::vector<DatasetRef> more) {
  set_source(source, path, dataset);
  more.insert(more.begin(), source);
  source.set_inputs(std::move(more));
}

std::string output_path(const char* given) {
  std::string path = given != nullptr ? given : "";
  if (path.starts_with("/vsistdout"))
    throw UsageError(path, " cannot be opened afterwards. Write to /vsimem/, and copy that");
  return path;
}

bool takes_memory_format(OutputOptions& output) {
  const bool in_memory = same_name(output.format, "MEM") || same_name(output.format, "Memory");
  if (in_memory) output.format.clear();
  return in_memory;
}

void set_output(OutputOptions& output, const char* path) {
  output.name = takes_memory_format(output) ? "" : output_path(path);
}

// A name with a colon may be a subdataset's, such as GPKG:file:table.
std::string location_of(const std::string& path) {
  const bool is_subdataset =
      path.find(':') != std::string::npos && !exists(path) && raster_exists(path);
  return path.empty() || is_subdataset ? path : driver::anchored(path);
}

}  // namespace spt::api
