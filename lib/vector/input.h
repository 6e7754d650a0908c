// Finds and opens vector sources: plain paths, folders and zip archives.
#pragma once

#include <gdal_priv.h>

#include <string>
#include <vector>

class OGRLayer;

namespace spt::apps {

bool is_zip(const std::string& path);

/// The data sets in a folder and its subfolders, sorted, with zip archives left unopened. Anything
/// that is not such a folder stands for itself.
std::vector<std::string> expand_folder(const std::string& path);

/// The data sets in a zip archive, as /vsizip/ paths. Anything else stands for itself.
std::vector<std::string> expand_zip(const std::string& path);

/// Throws an IoError that names the file and the cause.
GDALDatasetUniquePtr open_vector(const std::string& path,
                                 const std::vector<std::string>& open_options);

/// For a message. `kind` is GDAL_OF_RASTER or GDAL_OF_VECTOR.
bool opens_as(const std::string& path, unsigned kind);

/// A pointer that leaves the data set open.
inline std::shared_ptr<GDALDataset> borrowed(GDALDataset& dataset) {
  return {&dataset, [](GDALDataset*) {}};
}

/// Sets a layer up to be read alone from its start, with an optional condition. Fields that are
/// neither in `wanted` nor in the condition are not read.
void prepare_layer(GDALDataset& dataset, OGRLayer& layer, const std::string& where,
                   const std::vector<int>& wanted);

/// Appends the files that make up a data set.
void add_files_of(GDALDataset& dataset, std::vector<std::string>& files);

/// Whether two paths lead to the same existing file.
bool same_file(const std::string& a, const std::string& b);

bool exists(const std::string& path);

CPLStringList to_string_list(const std::vector<std::string>& items);

}  // namespace spt::apps
