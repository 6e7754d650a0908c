// Streams layers of any format, once, into spools. From there every source takes the same path:
// its extent is known, a tile reads only its own blocks, and memory stays bounded.
#pragma once

#include "core/source/block_source.h"
#include "lib/vector/ingest.h"

namespace spt {

/// Raw blocks cost little time to write, but take five times the room. This many points take 768
/// MB.
inline constexpr std::uint64_t kMostRawPoints = 48 << 20;

inline format::EncodedBlock encode_to_spool(const format::Features& block, bool is_raw) {
  return is_raw ? format::encode_block(block, format::Encoding::raw, format::Compression::none)
                : format::encode_block(block, format::Encoding::packed);
}

/// One input's share of a source's resources.
struct Spooling {
  std::shared_ptr<format::ScratchStorage> scratch;
  unsigned threads;
  std::uint64_t most_raw_points;  ///< Of each layer. Later ones are packed.
  bool is_one_of_several;
  bool spools_triples;  ///< Otherwise they are read in place.
};

struct SpooledLayer {
  source::BlockSource blocks;  ///< It has the requested fields, in that order.
  IngestReport report;
  std::size_t bytes = 0;
};

/// The requests are for one layer, or for any that share a stream. `path` and `open_options` are as
/// in IngestTarget.
std::vector<SpooledLayer> spool_layers(GDALDataset& dataset, const std::string& path,
                                       const OpenOptions& open_options,
                                       std::span<const IngestRequest> requests,
                                       const Spooling& spooling, const Progress& progress);

}  // namespace spt
