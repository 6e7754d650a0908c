// In some formats, such as OpenStreetMap's and GML, the features of all layers come mixed in one
// stream. Reading one layer at a time would lose the others' features, or parse the file again for
// each.
#pragma once

#include <ogrsf_frmts.h>

#include <functional>
#include <vector>

namespace spt {

/// The open option, and its value, with which GML gives all layers in one pass.
inline constexpr const char* kGmlReadMode = "READ_MODE";
inline constexpr const char* kGmlInterleaved = "INTERLEAVED_LAYERS";

bool has_shared_stream(GDALDataset& dataset);

/// Calls `visit` for every feature of the `wanted` layers, and perhaps of others, in one pass. The
/// layers must have no attribute filter.
void read_shared_stream(GDALDataset& dataset, const std::vector<OGRLayer*>& wanted,
                        const std::function<void(OGRLayer&, OGRFeature&)>& visit);

}  // namespace spt
