#include "core/format/compaction.h"

#include <numeric>

namespace spt::format {
namespace {

// A set may be this many times its live bytes. A copy then follows at least as many dead bytes as
// it writes, so copying at most doubles what the appends write.
constexpr double kMostGrowth = 2.5;
// Below this many dead bytes, a copy would cost more syncs than it saves room.
constexpr double kLeastDeadBytes = 256 << 10;

// A block costs about 200 bytes of directory, which matters below these sizes.
bool is_tiny(const BlockEntry& block) {
  return block.feature_count < 64 && block.point_count < 1024;
}

// Decoding widens a column, and a value that is widened in two steps can end as other text.
bool has_present_types(const Reader& set, const BlockEntry& block) {
  const std::vector<Field>& fields = set.root().layers[block.layer].schema.fields;
  return std::ranges::all_of(set.read_column_table(block), [&](const auto& column) {
    return column.second.type == fields.at(column.first).type;
  });
}

void copy_layer(const Reader& set, std::size_t number, Writer& copy) {
  const Layer& layer = set.root().layers[number];
  copy.add_layer(layer.schema);
  Features joined = Features::for_fields(layer.schema.fields);
  Encoding encoding = Encoding::raw;
  const auto flush = [&] {
    if (joined.size() > 0) copy.add_block(number, encode_block(joined, encoding));
    joined = Features::for_fields(layer.schema.fields);
    encoding = Encoding::raw;
  };
  for (std::size_t page = 0; page < layer.pages.size(); ++page) {
    for (const BlockEntry& block : set.read_page(number, page)) {
      if (!is_tiny(block) || !has_present_types(set, block)) {
        flush();
        copy.add_block(number, set.read_encoded(block));
        continue;
      }
      // A few points stay raw even where packing was asked for, so that says nothing of the layer.
      constexpr std::uint32_t kPointsThatPack = 32;
      if (block.chunk(Role::points).codec != Codec::raw_points ||
          block.point_count < kPointsThatPack)
        encoding = Encoding::packed;
      const Features features = set.read_features(block);
      for (std::size_t row = 0; row < features.size(); ++row) joined.add_feature_of(features, row);
      if (BlockLimits().reached_by(joined)) flush();
    }
  }
  flush();
}

}  // namespace

bool is_wasteful(const Reader& set) {
  const Commit& commit = set.members().header.current;
  const double total = std::accumulate(commit.lengths.begin(), commit.lengths.end(), 0.0);
  const auto enough = static_cast<std::uint64_t>(
      std::max(0.0, std::min(total / kMostGrowth, total - kLeastDeadBytes)));
  std::uint64_t live = commit.root_size;
  // The pages alone mostly settle it. The columns take one more read for each block.
  for (const bool counts_columns : {false, true}) {
    for (std::size_t layer = 0; layer < set.root().layers.size(); ++layer) {
      const std::vector<PageEntry>& pages = set.root().layers[layer].pages;
      for (std::size_t page = 0; page < pages.size() && live < enough; ++page) {
        live += counts_columns ? 0 : pages[page].chunk.size;
        for (const BlockEntry& block : set.read_page(layer, page)) {
          if (counts_columns) {
            for (const auto& [field, chunk] : set.read_column_table(block)) live += chunk.size;
          } else {
            for (const ChunkInfo& chunk : block.chunks) live += chunk.padded_size();
          }
        }
      }
    }
  }
  return live < enough;
}

void copy_set(const Reader& set, Writer& copy) {
  copy.metadata() = set.root().metadata;
  for (std::size_t layer = 0; layer < set.root().layers.size(); ++layer)
    copy_layer(set, layer, copy);
}

}  // namespace spt::format
