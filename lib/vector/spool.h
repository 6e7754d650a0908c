// Streams a layer of any format, once, into a spool. From there every source takes the same path:
// its extent is known, a tile reads only its own blocks, and memory stays flat.
#pragma once

#include "core/common/progress.h"
#include "core/source/block_source.h"
#include "lib/options/groups.h"
#include "lib/vector/ingest.h"

namespace spt {

struct SpoolRequest {
  IngestRequest ingest;
  std::string where;
  /// Opening this path gives the same layer again, for another thread. Empty if none does.
  std::string path;
  const OpenOptions& open_options;
  unsigned threads;
};

/// The result has the requested fields, in that order. Warns of what is left out, which `report`
/// counts.
source::BlockSource spool_layer(GDALDataset& dataset, OGRLayer& layer, const SpoolRequest& request,
                                source::Spool& spool, IngestReport& report,
                                const Progress& progress);

}  // namespace spt
