#include "driver/block_builder.h"

#include "driver/geometry_conversion.h"
#include "driver/value_conversion.h"
#include "lib/gdal/guard.h"

namespace spt::driver {
namespace {

bool is_utf8_text(std::string_view text) {
  return CPLIsUTF8(text.data(), static_cast<int>(text.size())) != 0;
}

// GetStyleString() searches the fields by name when no style is set, which is too slow to do for
// every feature.
struct StyleProbe : OGRFeature {
  static bool is_set(const OGRFeature& feature) {
    return feature.*(&StyleProbe::m_pszStyleString) != nullptr;
  }
};

}  // namespace

bool is_utf8(const format::Column& column) {
  if (column.type != format::FieldType::text && column.type != format::FieldType::text_list)
    return true;
  if (std::ranges::all_of(column.entry_bytes, [](char c) { return (c & 0x80) == 0; })) return true;
  for (std::size_t i = 0; i < column.entry_count(); ++i) {
    // The zero bytes between a list's items are not text to GDAL.
    const bool valid =
        column.type == format::FieldType::text_list
            ? std::ranges::all_of(format::split_text_list(column.entry(i)), is_utf8_text)
            : is_utf8_text(column.entry(i));
    if (!valid) return false;
  }
  return true;
}

void BlockBuilder::add_column(const format::Field& field, int source_field) {
  fields_.push_back(field);
  source_fields_.push_back(source_field);
  block_.columns.push_back(format::Column::of_nulls(field.type, block_.size()));
}

void BlockBuilder::add(const OGRFeature& feature, const OGRGeometry* geometry) {
  // Some drivers make a style only when asked, so each block's first feature is asked.
  if (!warned_of_style_ && (block_.size() == 0 || StyleProbe::is_set(feature)) &&
      feature.GetStyleString() != nullptr && feature.GetFieldIndex("OGR_STYLE") < 0) {
    warned_of_style_ = true;
    warn(subject_, ": SPT does not store feature styles. To keep them, select OGR_STYLE with -sql");
  }
  if (!add_geometry(geometry, block_.geometries) && !std::exchange(warned_of_geometry_, true)) {
    warn(subject_, ": a ", OGRGeometryTypeToName(geometry->getGeometryType()),
         " cannot be stored exactly. Curves are converted to line segments, surfaces to polygons "
         "and nested collections to flat ones");
  }
  for (std::size_t i = 0; i < source_fields_.size(); ++i) {
    if (source_fields_[i] == kIdField) {
      block_.columns[i].add_integer(feature.GetFID());
    } else {
      add_value(feature, source_fields_[i], block_.columns[i]);
    }
  }
}

void BlockBuilder::check_text() {
  for (std::size_t i = 0; i < fields_.size() && !warned_of_text_; ++i) {
    if (is_utf8(block_.columns[i])) continue;
    warned_of_text_ = true;
    warn(subject_, ": field ", fields_[i].name,
         " has text that is not UTF-8. Its bytes are kept as they are. For a shapefile, name the "
         "encoding with --config SHAPE_ENCODING ISO-8859-1 or the like");
  }
}

format::Features BlockBuilder::take() {
  check_text();
  return std::exchange(block_, format::Features::for_fields(fields_));
}

}  // namespace spt::driver
