// The root of the directory: every layer's schema, extent and pages.
#include <algorithm>
#include <climits>

#include "core/format/directory.h"
#include "core/format/features.h"

namespace spt::format {
namespace {

constexpr std::uint64_t kNotNullable = 1;
constexpr std::uint64_t kUnique = 2;
constexpr std::uint64_t kHasUnset = 4;
constexpr std::uint64_t kHasWideIntegers = 8;
constexpr std::uint64_t kTextIsUtf8 = 2;  // A layer's flag, as kNotNullable also is.

template <typename Items, typename Write>
void write_records(ByteWriter& out, const Items& items, Write write) {
  out.varint(items.size());
  for (const auto& item : items) {
    ByteWriter record;
    write(record, item);
    out.record(record);
  }
}

template <typename Read>
auto read_records(ByteReader& in, Read read) {
  std::vector<decltype(read(in))> items;
  for (std::size_t left = in.count(); left > 0; --left) items.push_back(read(in.record()));
  return items;
}

void write_metadata(ByteWriter& out, const Metadata& metadata) {
  out.varint(metadata.size());
  for (const auto& [domain, items] : metadata) {
    out.string(domain);
    out.varint(items.size());
    for (const std::string& item : items) out.string(item);
  }
}

Metadata read_metadata(ByteReader& in) {
  Metadata metadata;
  for (std::size_t domains = in.count(); domains > 0; --domains) {
    auto& items = metadata[in.string()];
    for (std::size_t left = in.count(); left > 0; --left) items.push_back(in.string());
  }
  return metadata;
}

void write_field(ByteWriter& out, const Field& field) {
  out.string(field.name);
  out.fixed(field.type);
  out.fixed(field.subtype);
  out.fixed(field.time_zone);
  out.varint(field.width);
  out.varint(field.precision);
  out.varint((field.nullable ? 0 : kNotNullable) | (field.unique ? kUnique : 0) |
             (field.has_unset ? kHasUnset : 0) | (field.has_wide_integers ? kHasWideIntegers : 0));
  out.string(field.alias);
  out.string(field.comment);
  out.string(field.default_value);
}

Field read_field(ByteReader in) {
  Field field;
  field.name = in.string();
  field.type = in.fixed<FieldType>();
  if (!is_field_type(static_cast<unsigned>(field.type))) {
    throw Malformed("field ", field.name, " has the unknown type ", static_cast<int>(field.type));
  }
  field.subtype = in.fixed<std::uint8_t>();
  field.time_zone = in.fixed<std::uint8_t>();
  field.width = in.at_most<std::uint32_t>(INT_MAX, "field width");
  field.precision = in.at_most<std::uint32_t>(INT_MAX, "field precision");
  const std::uint64_t flags = in.varint();
  field.nullable = (flags & kNotNullable) == 0;
  field.unique = (flags & kUnique) != 0;
  field.has_unset = (flags & kHasUnset) != 0;
  field.has_wide_integers = (flags & kHasWideIntegers) != 0;
  field.alias = in.string();
  field.comment = in.string();
  field.default_value = in.string();
  return field;
}

void write_schema(ByteWriter& out, const Schema& schema) {
  out.string(schema.name);
  out.varint(schema.geometry_type);
  out.string(schema.geometry_column);
  out.varint((schema.geometry_nullable ? 0 : kNotNullable) |
             (schema.text_is_utf8 ? kTextIsUtf8 : 0));
  out.string(schema.id_column);
  out.string(schema.crs.wkt);
  out.varint(schema.crs.axis_mapping.size());
  for (const int axis : schema.crs.axis_mapping) out.signed_varint(axis);
  out.fixed(schema.crs.epoch);
  write_metadata(out, schema.metadata);
  write_records(out, schema.fields, write_field);
}

Schema read_schema(ByteReader& in) {
  constexpr int kMaxAxes = 8;
  Schema schema;
  schema.name = in.string();
  schema.geometry_type = in.at_most<GeometryType>(UINT16_MAX, "geometry type");
  if (!is_geometry_type(schema.geometry_type) && schema.geometry_type != kNoGeometryColumn) {
    throw Malformed("layer ", schema.name, " has the unknown geometry type ", schema.geometry_type);
  }
  schema.geometry_column = in.string();
  const std::uint64_t flags = in.varint();
  schema.geometry_nullable = (flags & kNotNullable) == 0;
  schema.text_is_utf8 = (flags & kTextIsUtf8) != 0;
  schema.id_column = in.string();
  schema.crs.wkt = in.string();
  for (int left = in.at_most(kMaxAxes, "number of axes"); left > 0; --left) {
    const std::int64_t axis = in.signed_varint();
    if (axis == 0 || axis < -kMaxAxes || axis > kMaxAxes)
      throw Malformed("an axis is numbered ", axis);
    schema.crs.axis_mapping.push_back(static_cast<int>(axis));
  }
  schema.crs.epoch = in.fixed<double>();
  schema.metadata = read_metadata(in);
  schema.fields = read_records(in, read_field);
  if (schema.fields.size() > kMaxFields) {
    throw Malformed("a layer has ", schema.fields.size(), " fields, above the limit of ",
                    kMaxFields);
  }
  return schema;
}

void write_page_entry(ByteWriter& out, const PageEntry& page) {
  out.varint(page.counts.blocks);
  out.varint(page.counts.features);
  out.varint(page.counts.points);
  out.fixed(page.box);
  out.signed_varint(page.min_id);
  out.signed_varint(page.max_id);
  write_chunk_info(out, page.chunk);
}

PageEntry read_page_entry(ByteReader in) {
  PageEntry page;
  page.counts.blocks = in.at_most(kMaxPageBlocks, "block count");
  page.counts.features = in.at_most(page.counts.blocks * kMaxBlockFeatures, "feature count");
  page.counts.points = in.at_most(page.counts.blocks * kMaxBlockPoints, "point count");
  if (page.counts.features == 0) throw Malformed("a directory page is empty");
  page.box = in.fixed<Box>();
  page.min_id = in.signed_varint();
  page.max_id = in.signed_varint();
  page.chunk = read_chunk_info(in);
  return page;
}

void write_layer(ByteWriter& out, const Layer& layer) {
  write_schema(out, layer.schema);
  out.fixed(layer.extent);
  out.varint(layer.part_kinds);
  write_records(out, layer.pages, write_page_entry);
}

Layer read_layer(ByteReader in) {
  Layer layer;
  layer.schema = read_schema(in);
  layer.extent = in.fixed<Extent>();
  layer.part_kinds = in.at_most(UINT32_MAX, "set of part kinds");
  layer.pages = read_records(in, read_page_entry);
  Counts before;
  for (PageEntry& page : layer.pages) {
    page.before = before;
    before.add(page.counts);
  }
  return layer;
}

}  // namespace

void Extent::add(const Extent& other) {
  box.add(other.box);
  z.add(other.z);
  west_of_zero = std::max(west_of_zero, other.west_of_zero);
  east_of_zero = std::min(east_of_zero, other.east_of_zero);
}

Counts Layer::counts() const {
  if (pages.empty()) return {};
  Counts total = pages.back().before;
  total.add(pages.back().counts);
  return total;
}

std::int64_t Layer::next_id() const {
  std::int64_t highest = -1;
  for (const PageEntry& page : pages) highest = std::max(highest, page.max_id);
  return highest == INT64_MAX ? highest : highest + 1;
}

std::optional<std::size_t> Root::find_layer(std::string_view name) const {
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (layers[i].schema.name == name) return i;
    if (!found && same_name(layers[i].schema.name, name)) found = i;
  }
  return found;
}

Bytes serialise_root(const Root& root) {
  ByteWriter out;
  out.varint(0);  // Required features: version 1 defines none.
  out.varint(0);  // Ignorable features, likewise.
  write_metadata(out, root.metadata);
  write_records(out, root.layers, write_layer);
  return out.take();
}

Root parse_root(ByteView bytes) {
  ByteReader in(bytes);
  if (const std::uint64_t required = in.varint(); required != 0) {
    throw UnsupportedFeatures(required);
  }
  in.varint();
  Root root;
  root.metadata = read_metadata(in);
  root.layers = read_records(in, read_layer);
  return root;
}

}  // namespace spt::format
