// Streams layers of any format, once, into spools. From there every source takes the same path:
// its extent is known, a tile reads only its own blocks, and memory stays flat.
#pragma once

#include "core/common/progress.h"
#include "core/source/block_source.h"
#include "lib/options/groups.h"
#include "lib/vector/ingest.h"

namespace spt {

struct SpoolSettings {
  /// Opening this path gives the same layers again, for another thread. Empty if none does.
  std::string path;
  const OpenOptions& open_options;
  unsigned threads;
  std::shared_ptr<format::Storage> scratch;
};

struct SpooledLayer {
  source::BlockSource blocks;  ///< It has the requested fields, in that order.
  IngestReport report;
};

/// The requests are for one layer, or for any that share a stream.
std::vector<SpooledLayer> spool_layers(GDALDataset& dataset,
                                       std::span<const IngestRequest> requests,
                                       const SpoolSettings& settings, const Progress& progress);

}  // namespace spt
