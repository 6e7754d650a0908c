// Reads one commit of a set. Every method may be called from several threads at once.
#pragma once

#include <memory>

#include "core/format/block_encoder.h"
#include "core/format/directory.h"
#include "core/format/features.h"
#include "core/format/members.h"
#include "core/format/point_codec.h"

namespace spt::format {

enum class Verify {
  none,    ///< Skip the checksums of blocks. Structure is always checked.
  blocks,  ///< Check each chunk as it is read.
  full,    ///< Also read and check the whole set on opening.
};

using Page = std::vector<BlockEntry>;

/// Whether a caller needs to know which parts make up each feature.
enum class Records { skip, read };

class Reader {
 public:
  /// Reads the headers and the root. Every failure, here and later, names the file and the cause.
  Reader(Storage& storage, const std::string& path, Verify verify = Verify::blocks);
  Reader(OpenMembers members, Verify verify);

  const Root& root() const { return root_; }
  const OpenMembers& members() const { return members_; }
  const std::string& path() const { return members_.file(Member::spt).path(); }

  Page read_page(std::size_t layer, std::size_t page) const;

  /// Maps the part of the .pnt from the first block's points to the last one's, which lie in order.
  FileRange map_points(const BlockEntry& first, const BlockEntry& last) const;
  /// Checks a block's point chunk. `bytes` starts at the chunk and holds its padded size.
  PointView check_points(const BlockEntry& block, const std::uint8_t* bytes) const;

  /// Fills `point_starts` and `part_kinds`, and on request `part_starts` and `types`.
  void read_structure(const BlockEntry& block, Records records, Geometries& out) const;
  /// Fills `out` with Z or M for each point.
  void read_ordinate(const BlockEntry& block, Role role, std::vector<double>& out) const;
  void read_geometries(const BlockEntry& block, Geometries& out) const;
  std::vector<std::int64_t> read_ids(const BlockEntry& block) const;

  ColumnTable read_column_table(const BlockEntry& block) const;
  /// The values have the field's present type.
  void read_column(const BlockEntry& block, const ColumnTable& table, std::size_t field,
                   Column& out) const;

  Features read_features(const BlockEntry& block) const;
  /// The block's chunks as they are stored, for another writer. Its extent is the whole layer's.
  EncodedBlock read_encoded(const BlockEntry& block) const;

 private:
  void check_place(const ChunkInfo& chunk) const;
  void check_sum(const ChunkInfo& chunk, const std::uint8_t* bytes) const;
  Bytes read_chunk(const ChunkInfo& chunk, bool always_verify) const;
  void read_numbers(const BlockEntry& block, Role role, std::size_t rows, Column& out) const;
  void verify_block(const PageEntry& page, const BlockEntry& block) const;
  void verify_everything() const;

  template <typename Place, typename Read>
  auto naming(Member member, Place place, Read read) const;
  template <typename Read>
  auto naming_block(const BlockEntry& block, Member member, Read read) const;

  OpenMembers members_;
  Verify verify_;
  Root root_;
};

}  // namespace spt::format
