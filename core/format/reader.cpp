#include "core/format/reader.h"

#include "core/format/checksum.h"
#include "core/format/column_codec.h"

namespace spt::format {
namespace {

// Turns lengths into starts, and checks that they add up to `total`.
void accumulate(const Column& lengths, std::uint32_t total, std::string_view what,
                std::vector<std::uint32_t>& starts) {
  starts.resize(lengths.size() + 1);
  starts[0] = 0;
  std::uint64_t sum = 0;
  std::uint64_t all_bits = 0;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    const auto length = static_cast<std::uint64_t>(lengths.words[i]);
    all_bits |= length;
    sum += length;
    starts[i + 1] = static_cast<std::uint32_t>(sum);
  }
  if (sum != total || all_bits > kMaxBlockPoints) {
    throw Malformed("its ", what, " do not add up to ", total);
  }
}

bool may_hold(Shape shape, PartKind kind, bool first) {
  if (kind == PartKind::inner_ring && first) return false;
  switch (shape) {
    case Shape::point:
      return first && kind == PartKind::point;
    case Shape::line:
      return first && kind == PartKind::line;
    case Shape::polygon:
      return kind == (first ? PartKind::outer_ring : PartKind::inner_ring);
    case Shape::multi_point:
      return kind == PartKind::point;
    case Shape::multi_line:
      return kind == PartKind::line;
    case Shape::multi_polygon:
      return kind >= PartKind::outer_ring;
    default:
      return shape == Shape::collection;
  }
}

bool is_well_formed(const Geometries& g, std::size_t feature) {
  const Shape shape = shape_of(g.types[feature]);
  const std::uint32_t first = g.part_starts[feature];
  const std::uint32_t end = g.part_starts[feature + 1];
  if (first == end) return shape != Shape::point && shape != Shape::line;
  for (std::uint32_t part = first; part < end; ++part) {
    const PartKind kind = g.part_kinds[part];
    const std::uint32_t size = g.point_starts[part + 1] - g.point_starts[part];
    if (!may_hold(shape, kind, part == first) || (kind == PartKind::point && size > 1) ||
        (kind == PartKind::empty_polygon && size > 0) ||
        (kind == PartKind::inner_ring && g.part_kinds[part - 1] != PartKind::outer_ring &&
         g.part_kinds[part - 1] != PartKind::inner_ring)) {
      return false;
    }
  }
  return true;
}

// Callers size their tables by the root's counts, so those may not exceed what the file can list.
void check_pages_fit(const Root& root, const Commit& commit) {
  std::uint64_t blocks = 0;
  for (const Layer& layer : root.layers) blocks += layer.counts().blocks;
  if (blocks > commit.lengths[0] / sizeof(Box)) {
    throw Malformed("it claims ", blocks, " blocks in ", commit.lengths[0], " bytes");
  }
}

}  // namespace

// Runs `read`, and gives a decoder's complaint its file and place.
template <typename Place, typename Read>
auto Reader::naming(Member member, Place place, Read read) const {
  try {
    return read();
  } catch (const Malformed& fault) {
    throw CorruptError(members_.file(member).path(), ": ", place(), " is damaged: ", fault.what(),
                       ". Restore the three files from a copy, or write them again");
  }
}

template <typename Read>
auto Reader::naming_block(const BlockEntry& block, Member member, Read read) const {
  const auto place = [&] {
    return cat("block ", block.index, " of layer ", root_.layers[block.layer].schema.name);
  };
  return naming(member, place, read);
}

Reader::Reader(Storage& storage, const std::string& path, Verify verify)
    : Reader(open_members(storage, path, Access::read), verify) {}

Reader::Reader(OpenMembers members, Verify verify) : members_(std::move(members)), verify_(verify) {
  const Commit& commit = members_.header.current;
  ChunkInfo chunk;
  chunk.offset = commit.root_offset;
  chunk.size = commit.root_size;
  chunk.checksum = commit.root_checksum;
  try {
    root_ = naming(
        Member::spt, [] { return "the root block"; },
        [&] {
          Root root = parse_root(read_chunk(chunk, true));
          check_pages_fit(root, commit);
          return root;
        });
  } catch (const UnsupportedFeatures& lacking) {
    throw Error(path(), ": ", lacking.what(), ". Upgrade gdal-spt");
  }
  if (verify == Verify::full) verify_everything();
}

void Reader::check_place(const ChunkInfo& chunk) const {
  const std::uint64_t length =
      members_.header.current.lengths[static_cast<std::size_t>(chunk.member)];
  if (chunk.size > 0 && (chunk.offset < header_size(chunk.member) || chunk.offset > length ||
                         chunk.padded_size() > length - chunk.offset)) {
    throw Malformed("it claims ", chunk.size, " bytes at offset ", chunk.offset, " of ", length);
  }
}

void Reader::check_sum(const ChunkInfo& chunk, const std::uint8_t* bytes) const {
  if (chunk.size > 0 && checksum(bytes, chunk.padded_size()) != chunk.checksum) {
    throw Malformed("the checksum of the ", chunk.size, " bytes at offset ", chunk.offset,
                    " does not match");
  }
}

Bytes Reader::read_chunk(const ChunkInfo& chunk, bool always_verify) const {
  check_place(chunk);
  Bytes bytes(chunk.padded_size());
  members_.file(chunk.member).read(chunk.offset, bytes);
  if (always_verify || verify_ != Verify::none) check_sum(chunk, bytes.data());
  bytes.resize(chunk.size);
  return bytes;
}

Page Reader::read_page(std::size_t layer, std::size_t page) const {
  const PageEntry& entry = root_.layers[layer].pages[page];
  const auto place = [&] {
    return cat("directory block ", page, " of layer ", root_.layers[layer].schema.name);
  };
  return naming(entry.chunk.member, place, [&] {
    Page blocks = parse_page(read_chunk(entry.chunk, true), entry, layer);
    for (const BlockEntry& block : blocks) check_place(block.chunk(Role::points));
    return blocks;
  });
}

FileRange Reader::map_points(const BlockEntry& first, const BlockEntry& last) const {
  const std::uint64_t begin = first.chunk(Role::points).offset;
  const ChunkInfo& end = last.chunk(Role::points);
  return members_.file(Member::pnt).map(begin, end.offset + end.padded_size() - begin);
}

PointView Reader::check_points(const BlockEntry& block, const std::uint8_t* bytes) const {
  const ChunkInfo& chunk = block.chunk(Role::points);
  return naming_block(block, Member::pnt, [&] {
    if (verify_ != Verify::none) check_sum(chunk, bytes);
    return PointView::of_chunk(chunk.codec, {bytes, chunk.size}, block.point_count);
  });
}

void Reader::read_numbers(const BlockEntry& block, Role role, std::size_t rows, Column& out) const {
  const ChunkInfo& chunk = block.chunk(role);
  naming_block(block, chunk.member, [&] {
    if (!is_number(chunk.type)) throw Malformed("a chunk of numbers holds something else");
    decode_column(chunk, read_chunk(chunk, false), rows, out);
  });
}

void Reader::read_structure(const BlockEntry& block, Records records, Geometries& out) const {
  thread_local Column numbers;
  read_numbers(block, Role::part_sizes, block.part_count, numbers);
  naming_block(block, Member::prt, [&] {
    accumulate(numbers, block.point_count, "part sizes", out.point_starts);
    read_numbers(block, Role::part_kinds, block.part_count, numbers);
    out.part_kinds.resize(numbers.size());
    std::uint64_t highest = 0;
    for (std::size_t part = 0; part < numbers.size(); ++part) {
      highest = std::max(highest, static_cast<std::uint64_t>(numbers.words[part]));
      out.part_kinds[part] = static_cast<PartKind>(numbers.words[part]);
    }
    if (highest > static_cast<unsigned>(PartKind::empty_polygon)) {
      throw Malformed("a part has the unknown kind ", highest);
    }
  });
  if (records == Records::skip) return;

  read_numbers(block, Role::part_counts, block.feature_count, numbers);
  naming_block(block, Member::spt, [&] {
    accumulate(numbers, block.part_count, "part counts", out.part_starts);
    read_numbers(block, Role::geometry_types, block.feature_count, numbers);
    out.types.resize(numbers.size());
    for (std::size_t feature = 0; feature < numbers.size(); ++feature) {
      const auto type = static_cast<std::uint64_t>(numbers.words[feature]);
      out.types[feature] = static_cast<GeometryType>(type);
      if (!is_geometry_type(type) || !is_well_formed(out, feature)) {
        throw Malformed("the parts of feature ", feature, " do not make a geometry of type ", type);
      }
    }
  });
}

void Reader::read_ordinate(const BlockEntry& block, Role role, std::vector<double>& out) const {
  Column numbers;
  read_numbers(block, role, block.point_count, numbers);
  out.resize(numbers.size());
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = numbers.real(i);
}

void Reader::read_geometries(const BlockEntry& block, Geometries& out) const {
  const FileRange range = map_points(block, block);
  const PointView points = check_points(block, range.bytes.data());
  out.points.resize(points.count);
  decode_points(points, out.points.data());
  read_structure(block, Records::read, out);
  out.z.clear();
  out.m.clear();
  if (std::ranges::any_of(out.types, has_z)) read_ordinate(block, Role::z, out.z);
  if (std::ranges::any_of(out.types, has_m)) read_ordinate(block, Role::m, out.m);
}

std::vector<std::int64_t> Reader::read_ids(const BlockEntry& block) const {
  Column numbers;
  read_numbers(block, Role::ids, block.feature_count, numbers);
  return std::move(numbers.words);
}

ColumnTable Reader::read_column_table(const BlockEntry& block) const {
  const ChunkInfo& chunk = block.chunk(Role::column_table);
  return naming_block(block, chunk.member,
                      [&] { return parse_column_table(read_chunk(chunk, false)); });
}

void Reader::read_column(const BlockEntry& block, const ColumnTable& table, std::size_t field,
                         Column& out) const {
  const FieldType type = root_.layers[block.layer].schema.fields[field].type;
  const auto found = table.find(field);
  if (found == table.end()) {
    out = Column::of_nulls(type, block.feature_count);
    return;
  }
  const ChunkInfo& chunk = found->second;
  naming_block(block, chunk.member, [&] {
    decode_column(chunk, read_chunk(chunk, false), block.feature_count, out);
    if (out.type != type) out = widened(std::move(out), type);
  });
}

Features Reader::read_features(const BlockEntry& block) const {
  Features features = Features::for_fields(root_.layers[block.layer].schema.fields);
  read_geometries(block, features.geometries);
  features.ids = read_ids(block);
  const ColumnTable table = read_column_table(block);
  for (std::size_t field = 0; field < features.columns.size(); ++field) {
    read_column(block, table, field, features.columns[field]);
  }
  return features;
}

EncodedBlock Reader::read_encoded(const BlockEntry& block) const {
  const auto stored = [&](const ChunkInfo& chunk) {
    Bytes bytes = naming_block(block, chunk.member, [&] { return read_chunk(chunk, true); });
    bytes.resize(chunk.padded_size());
    return EncodedChunk{chunk, std::move(bytes)};
  };
  const Layer& layer = root_.layers[block.layer];
  EncodedBlock out = {block, layer.extent, layer.part_kinds, {}, {}};
  out.entry.chunks = {};
  for (std::size_t role = 0; role < kRoleCount; ++role) {
    if (static_cast<Role>(role) != Role::column_table)
      out.chunks[static_cast<Role>(role)] = stored(block.chunks[role]);
  }
  for (const auto& [field, chunk] : read_column_table(block)) out.columns[field] = stored(chunk);
  return out;
}

// Queries skip blocks by what the directory says of them, so that is checked against their content.
void Reader::verify_block(const PageEntry& page, const BlockEntry& block) const {
  const Layer& layer = root_.layers[block.layer];
  const auto require = [&](bool holds, std::string_view what) {
    naming_block(block, Member::spt, [&] {
      if (!holds) throw Malformed("the directory is wrong about its ", what);
    });
  };
  Geometries geometries;
  read_geometries(block, geometries);
  const Extent extent = extent_of(geometries);
  require(block.box.holds(extent.box) && page.box.holds(extent.box), "box");
  require(layer.extent.box.holds(extent.box) && layer.extent.z.holds(extent.z), "extent");
  require((part_kinds_of(geometries) & ~layer.part_kinds) == 0, "kinds of part");

  Column column;
  for (const Role role : {Role::z, Role::m}) {
    if (block.chunk(role).size > 0) read_numbers(block, role, block.point_count, column);
  }
  const ChunkInfo& ids = block.chunk(Role::ids);
  read_numbers(block, Role::ids, block.feature_count, column);
  require(is_summary_of(ids, column) && page.min_id <= ids.minimum && ids.maximum <= page.max_id,
          "feature ids");

  // One column at a time, and only those that are stored: a layer may have thousands of fields.
  for (const auto& [field, chunk] : read_column_table(block)) {
    require(field < layer.schema.fields.size(), "fields");
    const Field& definition = layer.schema.fields[field];
    naming_block(block, chunk.member, [&, &info = chunk] {
      decode_column(info, read_chunk(info, true), block.feature_count, column);
      require(is_summary_of(info, column), cat("values of field ", definition.name));
      column = widened(std::move(column), definition.type);
    });
  }
}

void Reader::verify_everything() const {
  if (!members_.header.both_intact) {
    throw CorruptError(path(),
                       ": one of the two copies of the header is damaged. The data is whole, "
                       "and the next append repairs the header");
  }
  for (std::size_t layer = 0; layer < root_.layers.size(); ++layer) {
    for (std::size_t page = 0; page < root_.layers[layer].pages.size(); ++page) {
      for (const BlockEntry& block : read_page(layer, page)) {
        verify_block(root_.layers[layer].pages[page], block);
      }
    }
  }
}

}  // namespace spt::format
