// The directory: root, then layers, then pages, then blocks. Opening reads only the root, and a
// page's box lets a query skip its blocks unread.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "core/common/box.h"
#include "core/format/chunk.h"
#include "core/format/schema.h"

namespace spt::format {

/// What each of a block's chunks holds.
enum class Role : std::uint8_t {
  points = 0,
  z = 1,
  m = 2,
  part_sizes = 3,
  part_kinds = 4,
  part_counts = 5,
  geometry_types = 6,
  ids = 7,
  column_table = 8,
};
inline constexpr std::size_t kRoleCount = 9;

struct BlockEntry {
  std::uint32_t feature_count = 0;
  std::uint32_t part_count = 0;
  std::uint32_t point_count = 0;
  Box box;
  /// A chunk that is not stored reads as constant zero.
  std::array<ChunkInfo, kRoleCount> chunks;

  // Its place, which follows from the entries before it.
  std::size_t layer = 0;
  std::uint64_t index = 0;
  std::uint64_t first_feature = 0;
  std::uint64_t first_point = 0;

  const ChunkInfo& chunk(Role role) const { return chunks[static_cast<std::size_t>(role)]; }
  ChunkInfo& chunk(Role role) { return chunks[static_cast<std::size_t>(role)]; }
  bool has_null_geometry() const { return chunk(Role::geometry_types).minimum == 0; }
};

/// Field index to chunk. A field that is absent is null in every row.
using ColumnTable = std::map<std::size_t, ChunkInfo>;

/// Whether some row of a block has no value in `field`.
inline bool has_gaps(const ColumnTable& table, std::size_t field) {
  const auto found = table.find(field);
  return found == table.end() ||
         (found->second.flags & (ChunkInfo::kHasNull | ChunkInfo::kHasUnset)) != 0;
}

struct Counts {
  std::uint64_t blocks = 0;
  std::uint64_t features = 0;
  std::uint64_t points = 0;

  void add(const Counts& other) {
    blocks += other.blocks;
    features += other.features;
    points += other.points;
  }
  bool operator==(const Counts&) const = default;
};

inline constexpr std::size_t kMaxPageBlocks = 256;

struct PageEntry {
  Counts counts;
  Box box;
  std::int64_t min_id = INT64_MAX;
  std::int64_t max_id = INT64_MIN;
  ChunkInfo chunk;

  Counts before;  ///< Of the layer's earlier pages; not stored.
};

/// Exact bounds of the points whose x and y are finite.
struct Extent {
  Box box;
  Range z;
  /// The gap in x around zero. If x is longitude, [east_of_zero, west_of_zero + 360] is the range
  /// that runs across the antimeridian.
  double west_of_zero = -kInfinity;
  double east_of_zero = kInfinity;

  void add(const Extent& other);
};

struct Layer {
  Schema schema;
  Extent extent;
  std::uint32_t part_kinds = 0;  ///< Bit k is set if a part of PartKind k has points.
  std::vector<PageEntry> pages;

  Counts counts() const;
  /// One more than the highest feature id, or 0.
  std::int64_t next_id() const;
};

struct Root {
  Metadata metadata;
  std::vector<Layer> layers;

  /// Prefers the exact spelling, then ignores ASCII case as OGR does.
  std::optional<std::size_t> find_layer(std::string_view name) const;
};

inline constexpr std::size_t kMaxNameBytes = 4096;
inline constexpr std::size_t kMaxFields = 65535;

/// The root asks for something that a later release defines.
class UnsupportedFeatures : public Error {
 public:
  explicit UnsupportedFeatures(std::uint64_t flags)
      : Error("it needs SPT format features (flags ", flags, ") that this release lacks") {}
};

// The parsers throw Malformed.
Bytes serialise_root(const Root& root);
Root parse_root(ByteView bytes);

/// Returns the page's bytes, and fills in all of `page` but its chunk and its place.
Bytes serialise_page(std::span<const BlockEntry> blocks, PageEntry& page);
std::vector<BlockEntry> parse_page(ByteView bytes, const PageEntry& page, std::size_t layer);

Bytes serialise_column_table(const ColumnTable& table);
ColumnTable parse_column_table(ByteView bytes);

}  // namespace spt::format
