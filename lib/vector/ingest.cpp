#include "lib/vector/ingest.h"

#include "driver/geometry_conversion.h"
#include "driver/schema_conversion.h"
#include "driver/value_conversion.h"
#include "lib/vector/wkb_reader.h"

namespace spt::apps {
namespace {

template <typename ArrowStruct>
struct Released : ArrowStruct {
  Released() : ArrowStruct{} {}
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() {
    if (this->release != nullptr) this->release(this);
  }
};

// One cell of an Arrow array.
class Cell {
 public:
  Cell(const ArrowArray& array, std::int64_t row) : array_(array), index_(array.offset + row) {}

  bool is_null() const { return array_.null_count != 0 && array_.buffers[0] != nullptr && !bit(0); }
  bool bit(int buffer) const {
    return (static_cast<const std::uint8_t*>(array_.buffers[buffer])[index_ / 8] >> index_ % 8 &
            1) != 0;
  }
  template <typename T>
  T value(int ahead = 0) const {
    return static_cast<const T*>(array_.buffers[1])[index_ + ahead];
  }
  format::ByteView bytes() const {
    const auto* data = static_cast<const std::uint8_t*>(array_.buffers[2]);
    return {data + value<std::int32_t>(), data + value<std::int32_t>(1)};
  }

 private:
  const ArrowArray& array_;
  std::int64_t index_;
};

bool is_readable(const ArrowSchema& child, format::FieldType type) {
  const std::string_view known = format::is_integer(type)          ? "bsil"
                                 : type == format::FieldType::real ? "fg"
                                 : type == format::FieldType::text ? "u"
                                                                   : "";
  return child.dictionary == nullptr && std::strlen(child.format) == 1 &&
         known.find(child.format[0]) != std::string_view::npos;
}

void add_cell(const Cell& cell, char format, format::Column& column) {
  if (cell.is_null()) return column.add_missing(format::Presence::null);
  switch (format) {
    case 'b':
      return column.add_integer(cell.bit(1) ? 1 : 0);
    case 's':
      return column.add_integer(cell.value<std::int16_t>());
    case 'i':
      return column.add_integer(cell.value<std::int32_t>());
    case 'f':
      return column.add_real(cell.value<float>());
    case 'u':
      return column.add_bytes(format::text_of(cell.bytes()));
    default:
      return column.add_integer(cell.value<std::int64_t>());  // An int64, or a double's bits.
  }
}

bool is_curve_or_surface(const OGRGeometry& geometry) {
  const OGRwkbGeometryType type = wkbFlatten(geometry.getGeometryType());
  return geometry.hasCurveGeometry() != 0 || type == wkbTriangle || type == wkbTIN ||
         type == wkbPolyhedralSurface;
}

int find_child(const ArrowSchema& schema, std::string_view name) {
  for (int i = 0; i < schema.n_children; ++i) {
    if (name == schema.children[i]->name) return i;
  }
  return -1;
}

}  // namespace

LayerScan::LayerScan(OGRLayer& layer, std::vector<int> fields, bool keep_curves, Emit emit)
    : layer_(layer), fields_(std::move(fields)), keep_curves_(keep_curves), emit_(std::move(emit)) {
  for (const int field : fields_)
    stored_fields_.push_back(driver::to_field(*layer.GetLayerDefn()->GetFieldDefn(field)));
  block_ = format::Features::for_fields(stored_fields_);
}

void LayerScan::flush() {
  if (block_.size() == 0) return;
  const std::size_t points = std::min<std::size_t>(block_.geometries.points.capacity(), 1 << 16);
  emit_(std::exchange(block_, format::Features::for_fields(stored_fields_)));
  block_.geometries.points.reserve(points);
}

void LayerScan::end_feature() {
  if (format::BlockLimits().reached_by(block_)) flush();
}

void LayerScan::add_geometry(const OGRGeometry* geometry) {
  if (geometry != nullptr && !keep_curves_ && is_curve_or_surface(*geometry)) {
    ++skipped_curves_;
    geometry = nullptr;
  }
  driver::add_geometry(geometry, block_.geometries);
}

void LayerScan::read_features(std::optional<GIntBig> end) {
  while (const std::unique_ptr<OGRFeature> feature{layer_.GetNextFeature()}) {
    if (end && feature->GetFID() >= *end) break;
    add_geometry(feature->GetGeometryRef());
    for (std::size_t i = 0; i < fields_.size(); ++i)
      driver::add_value(*feature, fields_[i], block_.columns[i]);
    end_feature();
  }
}

void LayerScan::add_batch(const ArrowSchema& schema, const ArrowArray& batch,
                          const std::vector<int>& children) {
  for (std::int64_t row = batch.offset; row < batch.offset + batch.length; ++row) {
    const Cell shape(*batch.children[children.back()], row);
    if (shape.is_null() || shape.bytes().empty()) {
      add_geometry(nullptr);
    } else if (!add_simple_wkb(shape.bytes(), block_.geometries)) {
      OGRGeometry* parsed = nullptr;
      if (OGRGeometryFactory::createFromWkb(shape.bytes().data(), nullptr, &parsed,
                                            shape.bytes().size()) != OGRERR_NONE) {
        CPLError(CE_Failure, CPLE_AppDefined, "a geometry is not valid well-known binary");
      }
      add_geometry(std::unique_ptr<OGRGeometry>(parsed).get());
    }
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      add_cell(Cell(*batch.children[children[i]], row), schema.children[children[i]]->format[0],
               block_.columns[i]);
    }
    end_feature();
  }
}

bool LayerScan::read_through_arrow() {
  Released<ArrowArrayStream> stream;
  Released<ArrowSchema> schema;
  const char* const options[] = {"INCLUDE_FID=NO", "GEOMETRY_ENCODING=WKB", nullptr};
  if (!layer_.GetArrowStream(&stream, options) || stream.get_schema(&stream, &schema) != 0)
    return false;
  std::vector<int> children;
  for (const format::Field& field : stored_fields_) {
    children.push_back(find_child(schema, field.name));
    if (children.back() < 0 || !is_readable(*schema.children[children.back()], field.type))
      return false;
  }
  const std::string_view geometry_name = layer_.GetGeometryColumn();
  children.push_back(find_child(schema, geometry_name.empty() ? "wkb_geometry" : geometry_name));
  if (children.back() < 0 || std::string_view(schema.children[children.back()]->format) != "z")
    return false;
  for (;;) {
    Released<ArrowArray> batch;
    if (stream.get_next(&stream, &batch) != 0) {
      const char* cause = stream.get_last_error(&stream);
      CPLError(CE_Failure, CPLE_AppDefined, "%s",
               cause != nullptr ? cause : "a batch of features is unreadable");
      return true;
    }
    if (batch.release == nullptr) return true;
    add_batch(schema, batch, children);
  }
}

void LayerScan::read_all() {
  if (!driver::has_dependable_arrow_stream(layer_) || !read_through_arrow()) {
    layer_.ResetReading();
    read_features(std::nullopt);
  }
  flush();
}

void LayerScan::read_range(GIntBig first, GIntBig end) {
  if (layer_.SetNextByIndex(first) == OGRERR_NONE) read_features(end);
  flush();
}

}  // namespace spt::apps
