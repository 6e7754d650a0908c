// Several inputs as one: their files, and the names of the layers that they make together.
#pragma once

#include "lib/gdal/datasets.h"

namespace spt {

/// Expands folders, and leaves out `output` and the files that belong to another in the list. Zip
/// archives stay unopened. `verb` is what the job does to features, such as "merged".
std::vector<DatasetRef> list_inputs(const std::vector<DatasetRef>& all, const std::string& output,
                                    std::string_view verb);

/// Whether `-l given` means the layer that an input calls `name`.
bool names_layer(const std::string& given, const std::string& name);

/// "edges" for tl_2020_51063_edges. Any other name stays as it is.
std::string merged_layer_name(const std::string& name);

}  // namespace spt
