#include "lib/vector/arrow_rows.h"

#include <cstring>

#include "driver/gdal_versions.h"
#include "lib/gdal/datasets.h"
#include "lib/gdal/error_trap.h"

namespace spt {
namespace {

// One value of an Arrow array.
class ArrowValue {
 public:
  ArrowValue(const ArrowArray& array, std::int64_t row)
      : array_(array), index_(array.offset + row) {}

  bool is_null() const { return array_.null_count != 0 && array_.buffers[0] != nullptr && !bit(0); }
  bool bit(int buffer) const {
    return (static_cast<const std::uint8_t*>(array_.buffers[buffer])[index_ / 8] >> index_ % 8 &
            1) != 0;
  }
  template <typename T>
  T get(int ahead = 0) const {
    return static_cast<const T*>(array_.buffers[1])[index_ + ahead];
  }
  format::ByteView bytes() const {
    const auto* data = static_cast<const std::uint8_t*>(array_.buffers[2]);
    return {data + get<std::int32_t>(), data + get<std::int32_t>(1)};
  }

 private:
  const ArrowArray& array_;
  std::int64_t index_;
};

// Arrow's letters stand for bool, int16, int32 and int64; float and double; and UTF-8.
bool is_readable(const ArrowSchema& child, format::FieldType type) {
  const std::string_view known = format::is_integer(type)          ? "bsil"
                                 : type == format::FieldType::real ? "fg"
                                 : type == format::FieldType::text ? "u"
                                                                   : "";
  return child.dictionary == nullptr && std::strlen(child.format) == 1 &&
         known.find(child.format[0]) != std::string_view::npos;
}

void add_value(const ArrowValue& value, char format, format::Column& column) {
  if (value.is_null()) return column.add_missing(format::Presence::null);
  switch (format) {
    case 'b':
      return column.add_integer(value.bit(1) ? 1 : 0);
    case 's':
      return column.add_integer(value.get<std::int16_t>());
    case 'i':
      return column.add_integer(value.get<std::int32_t>());
    case 'f':
      return column.add_real(value.get<float>());
    case 'u':
      return column.add_bytes(format::text_of(value.bytes()));
    default:
      return column.add_integer(value.get<std::int64_t>());  // An int64, or a double's bits.
  }
}

int find_child(const ArrowSchema& schema, std::string_view name) {
  for (int i = 0; i < schema.n_children; ++i) {
    if (name == schema.children[i]->name) return i;
  }
  return -1;
}

}  // namespace

bool suits_arrow_stream(GDALDataset& dataset, OGRLayer& layer, const std::vector<int>& fields) {
  if (!driver::has_dependable_arrow_stream(layer) || layer.GetSpatialFilter() != nullptr)
    return false;
  // These two apply a condition before they make batches, in the same code as for features.
  if (is_of_driver(dataset, {"GPKG", "SPT"})) return true;
  if (layer.GetAttrQueryString() != nullptr) return false;
  if (is_of_driver(dataset, {"FlatGeobuf", "ESRI Shapefile"})) return true;
  // With some fields ignored, a column that follows the geometry in the file changes places with it
  // in the batches. batch_agrees() sees that for a number, but text has a geometry's buffers.
  return is_of_driver(dataset, {"Parquet", "Arrow"}) && std::ranges::all_of(fields, [&](int field) {
           const OGRFieldType type = layer.GetLayerDefn()->GetFieldDefn(field)->GetType();
           return type == OFTInteger || type == OFTInteger64 || type == OFTReal;
         });
}

ArrowRows::ArrowRows(OGRLayer& layer, const std::vector<int>& fields,
                     std::span<const format::Column> columns) {
  // A stream may refuse a column that the features can give. They report any real damage again.
  const ErrorTrap trial;
  const char* const options[] = {"INCLUDE_FID=NO", "GEOMETRY_ENCODING=WKB", nullptr};
  if (!layer.GetArrowStream(&stream_, options) || stream_.get_schema(&stream_, &schema_) != 0)
    return;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const int child =
        find_child(schema_, layer.GetLayerDefn()->GetFieldDefn(fields[i])->GetNameRef());
    if (child < 0 || !is_readable(*schema_.children[child], columns[i].type)) return;
    children_.push_back(child);
  }
  const std::string_view geometry_name = layer.GetGeometryColumn();
  const int geometry = find_child(schema_, geometry_name.empty() ? "wkb_geometry" : geometry_name);
  if (geometry < 0 || std::string_view(schema_.children[geometry]->format) != "z") return;
  children_.push_back(geometry);
  is_usable_ = (!fetch_batch() || batch_agrees()) && !trial.failed();
}

bool ArrowRows::fetch_batch() {
  if (stream_.get_next(&stream_, &batch_.emplace()) != 0) {
    const char* cause = stream_.get_last_error(&stream_);
    CPLError(CE_Failure, CPLE_AppDefined, "%s",
             cause != nullptr ? cause : "a batch of features is unreadable");
    batch_.reset();
  } else if (batch_->release == nullptr) {
    batch_.reset();
  }
  return batch_.has_value();
}

bool ArrowRows::batch_agrees() const {
  const ArrowArray& batch = batch_.value();
  return batch.n_children == schema_.n_children && std::ranges::all_of(children_, [&](int index) {
           const ArrowArray& child = *batch.children[index];
           const char format = schema_.children[index]->format[0];
           return child.n_buffers == (format == 'u' || format == 'z' ? 3 : 2) &&
                  child.n_children == 0 && child.dictionary == nullptr &&
                  child.length >= batch.offset + batch.length;
         });
}

bool ArrowRows::next() {
  for (++row_; batch_ && row_ >= batch_->length; row_ = 0) {
    if (!fetch_batch() || batch_agrees()) continue;
    CPLError(CE_Failure, CPLE_AppDefined, "a batch of features disagrees with its schema");
    batch_.reset();
  }
  return batch_.has_value();
}

format::ByteView ArrowRows::geometry() const {
  const ArrowArray& batch = batch_.value();
  const ArrowValue value(*batch.children[children_.back()], batch.offset + row_);
  return value.is_null() ? format::ByteView() : value.bytes();
}

void ArrowRows::add_values_to(std::span<format::Column> columns) const {
  const ArrowArray& batch = batch_.value();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    add_value({*batch.children[children_[i]], batch.offset + row_},
              schema_.children[children_[i]]->format[0], columns[i]);
  }
}

}  // namespace spt
