// Finds and opens vector sources: plain paths, folders and zip archives.
#pragma once

#include "lib/crs/crs.h"
#include "lib/options/groups.h"

namespace spt {

bool is_zip(const std::string& path);
/// Whether its extension is one that is taken for vector data in a folder.
bool has_vector_extension(const std::string& path);

/// The data sets in a folder and its subfolders, sorted, with zip archives left unopened. Anything
/// that is not such a folder stands for itself.
std::vector<std::string> expand_folder(const std::string& path);

/// The data sets in a zip archive, as /vsizip/ paths. Anything else stands for itself.
std::vector<std::string> expand_zip(const std::string& path);

/// With `together`, the caller reads the layers through shared_stream.h if the format has one.
enum class LayerOrder { any, together };

/// Throws an IoError that names the file and the cause. An error that GDAL gets over is a warning.
GDALDatasetUniquePtr open_vector(const std::string& path, const OpenOptions& options,
                                 LayerOrder order = LayerOrder::any);

/// Null if the layer has none, or one that GDAL cannot read, which is warned of.
Crs crs_of(OGRLayer& layer, const std::string& subject);

/// In GDAL 3.13, a condition on a GeoParquet file in GeoArrow's encoding can select nothing. For
/// such a file, the result turns off the faulty shortcut on this thread while it lasts.
std::unique_ptr<CPLConfigOptionSetter> mend_conditions(GDALDataset& dataset);

/// Sets a layer up to be read alone from its start, with an optional condition. Fields that are
/// neither in `wanted` nor in the condition are not read.
void prepare_layer(GDALDataset& dataset, OGRLayer& layer, const std::string& where,
                   const std::vector<int>& wanted);

}  // namespace spt
