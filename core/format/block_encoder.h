// Turns features into chunks. It needs no file, so many threads can do it for one writer.
#pragma once

#include <map>

#include "core/format/column_codec.h"
#include "core/format/directory.h"
#include "core/format/features.h"
#include "core/format/point_codec.h"

namespace spt::format {

struct EncodedBlock {
  BlockEntry entry;  ///< Counts and box; the writer fills in the chunks.
  Extent extent;
  std::uint32_t part_kinds = 0;
  std::map<Role, EncodedChunk> chunks;
  std::map<std::size_t, EncodedChunk> columns;  ///< By field index.

  std::size_t stored_size() const;
};

Extent extent_of(const Geometries& geometries);
/// Bit k is set if a part of PartKind k has points.
std::uint32_t part_kinds_of(const Geometries& geometries);

/// `features` holds at least one feature.
EncodedBlock encode_block(const Features& features, Encoding encoding,
                          Compression of_columns = Compression::zstd);

/// Encodes a block and calls emit(block, its size in memory), as a producer of InOrder does.
void emit_encoded(const Features& features, Encoding encoding, const auto& emit) {
  EncodedBlock block = encode_block(features, encoding);
  const std::size_t bytes = block.stored_size();
  emit(std::move(block), bytes);
}

}  // namespace spt::format
