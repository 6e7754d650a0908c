// Opens GDAL's Arrow stream of a layer, which is several times faster than its features. The
// streams go wrong in ways that the features do not, so one is used only where
// autotest_py/test_source_formats.py shows the two equal.
#pragma once

#include "lib/vector/arrow_rows.h"
#include "lib/vector/ingest.h"

namespace spt {

/// `layer` is the request's own or the same one opened again, and is prepared for it. Returns null
/// if its stream cannot serve, and the layer must then be rewound.
std::unique_ptr<ArrowRows> open_layer_stream(GDALDataset& dataset, OGRLayer& layer,
                                             const IngestRequest& request,
                                             std::int64_t most_rows = INT64_MAX);

}  // namespace spt
