// Well-known binary, straight into a block's arrays.
#pragma once

#include "core/format/bytes.h"
#include "core/format/features.h"
#include "lib/vector/ingest_report.h"

namespace spt {

/// Adds one feature, which has no geometry if `wkb` is empty. One that is not valid has none
/// either, and is reported to GDAL as a failure.
void add_wkb(format::ByteView wkb, format::Geometries& out, IngestReport& report);

}  // namespace spt
