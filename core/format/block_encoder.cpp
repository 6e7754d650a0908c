#include "core/format/block_encoder.h"

#include <algorithm>

namespace spt::format {
namespace {

template <typename Word>
Column column_of(FieldType type, std::size_t rows, Word word) {
  Column column;
  column.type = type;
  column.presence.assign(rows, Presence::set);
  column.words.resize(rows);
  for (std::size_t row = 0; row < rows; ++row)
    column.words[row] = static_cast<std::int64_t>(word(row));
  return column;
}

}  // namespace

Extent extent_of(const Geometries& geometries) {
  Extent extent;
  for (const Point point : geometries.points) {
    if (!is_finite(point)) continue;
    extent.box.add(point);
    if (point.x < 0) {
      extent.west_of_zero = std::max(extent.west_of_zero, point.x);
    } else {
      extent.east_of_zero = std::min(extent.east_of_zero, point.x);
    }
  }
  for (std::size_t feature = 0; feature < geometries.size(); ++feature) {
    if (!has_z(geometries.types[feature])) continue;
    const std::uint32_t end = geometries.point_starts[geometries.part_starts[feature + 1]];
    for (auto i = geometries.point_starts[geometries.part_starts[feature]]; i < end; ++i) {
      if (std::isfinite(geometries.z[i])) extent.z.add(geometries.z[i]);
    }
  }
  return extent;
}

std::uint32_t part_kinds_of(const Geometries& geometries) {
  std::uint32_t kinds = 0;
  for (std::size_t part = 0; part < geometries.part_kinds.size(); ++part) {
    if (geometries.point_starts[part + 1] > geometries.point_starts[part]) {
      kinds |= bit_of(geometries.part_kinds[part]);
    }
  }
  return kinds;
}

std::size_t EncodedBlock::stored_size() const {
  std::size_t size = 0;
  for (const auto& [role, chunk] : chunks) size += sizeof chunk + chunk.bytes.size();
  for (const auto& [field, chunk] : columns) size += sizeof chunk + chunk.bytes.size();
  return size;
}

EncodedBlock encode_block(const Features& features, Encoding encoding, Compression of_columns) {
  const Geometries& g = features.geometries;
  const std::size_t parts = g.part_kinds.size();
  if (parts > g.points.size() + kMaxEmptyParts) {
    throw UnnamedError("A feature has more than ", kMaxEmptyParts, " empty parts. Remove them");
  }
  EncodedBlock block;
  block.entry.feature_count = static_cast<std::uint32_t>(g.size());
  block.entry.part_count = static_cast<std::uint32_t>(parts);
  block.entry.point_count = static_cast<std::uint32_t>(g.points.size());
  block.extent = extent_of(g);
  block.entry.box = block.extent.box;
  block.part_kinds = part_kinds_of(g);

  const Compression compression = encoding == Encoding::raw ? Compression::none : Compression::zstd;
  const auto add = [&](Role role, Member member, std::size_t rows, auto word) {
    const FieldType type = member == Member::pnt ? FieldType::real : FieldType::integer64;
    if (rows > 0)
      block.chunks[role] = encode_column(column_of(type, rows, word), member, compression);
  };
  block.chunks[Role::points] = encode_points(g.points, encoding);
  add(Role::z, Member::pnt, g.z.size(),
      [&](auto i) { return std::bit_cast<std::int64_t>(g.z[i]); });
  add(Role::m, Member::pnt, g.m.size(),
      [&](auto i) { return std::bit_cast<std::int64_t>(g.m[i]); });
  add(Role::part_sizes, Member::prt, parts,
      [&](auto i) { return g.point_starts[i + 1] - g.point_starts[i]; });
  add(Role::part_kinds, Member::prt, parts, [&](auto i) { return g.part_kinds[i]; });
  add(Role::part_counts, Member::spt, g.size(),
      [&](auto i) { return g.part_starts[i + 1] - g.part_starts[i]; });
  add(Role::geometry_types, Member::spt, g.size(), [&](auto i) { return g.types[i]; });
  add(Role::ids, Member::spt, features.ids.size(), [&](auto i) { return features.ids[i]; });

  for (std::size_t field = 0; field < features.columns.size(); ++field) {
    const Column& column = features.columns[field];
    if (std::ranges::all_of(column.presence, [](Presence p) { return p == Presence::null; }))
      continue;
    block.columns[field] = encode_column(column, Member::spt, of_columns);
  }
  return block;
}

}  // namespace spt::format
