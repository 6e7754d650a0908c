#include "lib/vector/ingest.h"

#include <ogr_recordbatch.h>

#include "driver/block_builder.h"
#include "driver/geometry_conversion.h"
#include "driver/schema_conversion.h"
#include "lib/gdal/error_trap.h"
#include "lib/vector/wkb_reader.h"

namespace spt {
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

class LayerScan {
 public:
  LayerScan(OGRLayer& layer, const IngestRequest& request,
            const std::function<void(format::Features)>& emit)
      : layer_(layer),
        request_(request),
        emit_(emit),
        builder_(is_copying() ? request.subject : "", request.limits) {
    for (const int field : request.fields)
      builder_.add_column(driver::to_field(*layer.GetLayerDefn()->GetFieldDefn(field)), field);
  }

  IngestReport run(std::optional<IdRange> range) {
    if (range) {
      if (layer_.SetNextByIndex(range->first) == OGRERR_NONE) read_features(range->end);
    } else if (is_copying() || !driver::has_dependable_arrow_stream(layer_) ||
               !read_arrow_stream()) {
      layer_.ResetReading();
      read_features(std::nullopt);
    }
    flush();
    return {skipped_curves_, trap_.failures()};
  }

 private:
  bool is_copying() const { return request_.purpose == IngestRequest::Purpose::copying; }

  void flush() {
    if (trap_.failed() && !request_.skips_failures)
      throw IoError(request_.subject, ": cannot read it all: ", trap_.first_failure(),
                    request_.remedy);
    if (builder_.block().size() == 0) return;
    // The next block is likely as large as this one, unless one huge feature filled that.
    const std::size_t points =
        std::min<std::size_t>(builder_.block().geometries.points.capacity(), 1 << 16);
    emit_(builder_.take());
    builder_.block().geometries.points.reserve(points);
  }

  bool skips(const OGRGeometry* geometry) {
    const bool skipped =
        geometry != nullptr && !request_.keeps_curves && is_curve_or_surface(*geometry);
    skipped_curves_ += skipped ? 1 : 0;
    return skipped;
  }

  void read_features(std::optional<GIntBig> end) {
    while (const std::unique_ptr<OGRFeature> feature{layer_.GetNextFeature()}) {
      if (end && feature->GetFID() >= *end) break;
      if (skips(feature->GetGeometryRef())) feature->SetGeometryDirectly(nullptr);
      if (request_.prepare) request_.prepare(*feature);
      builder_.add(*feature);
      if (builder_.full()) flush();
    }
  }

  void add_wkb(const ArrowValue& wkb) {
    format::Geometries& geometries = builder_.block().geometries;
    OGRGeometry* parsed = nullptr;
    if (!wkb.is_null() && !wkb.bytes().empty()) {
      if (add_simple_wkb(wkb.bytes(), geometries)) return;
      if (OGRGeometryFactory::createFromWkb(wkb.bytes().data(), nullptr, &parsed,
                                            wkb.bytes().size()) != OGRERR_NONE)
        CPLError(CE_Failure, CPLE_AppDefined, "a geometry is not valid well-known binary");
    }
    const std::unique_ptr<OGRGeometry> owner(parsed);
    driver::add_geometry(skips(parsed) ? nullptr : parsed, geometries);
  }

  // Returns false, having read nothing, if the stream lacks a column in a form that we read.
  bool read_arrow_stream() {
    Released<ArrowArrayStream> stream;
    Released<ArrowSchema> schema;
    const char* const options[] = {"INCLUDE_FID=NO", "GEOMETRY_ENCODING=WKB", nullptr};
    if (!layer_.GetArrowStream(&stream, options) || stream.get_schema(&stream, &schema) != 0)
      return false;
    std::vector<int> children;
    for (const int field : request_.fields) {
      const int child =
          find_child(schema, layer_.GetLayerDefn()->GetFieldDefn(field)->GetNameRef());
      const format::FieldType type = builder_.block().columns[children.size()].type;
      if (child < 0 || !is_readable(*schema.children[child], type)) return false;
      children.push_back(child);
    }
    const std::string_view geometry_name = layer_.GetGeometryColumn();
    const int geometry = find_child(schema, geometry_name.empty() ? "wkb_geometry" : geometry_name);
    if (geometry < 0 || std::string_view(schema.children[geometry]->format) != "z") return false;
    for (;;) {
      Released<ArrowArray> batch;
      if (stream.get_next(&stream, &batch) != 0) {
        const char* cause = stream.get_last_error(&stream);
        CPLError(CE_Failure, CPLE_AppDefined, "%s",
                 cause != nullptr ? cause : "a batch of features is unreadable");
        return true;
      }
      if (batch.release == nullptr) return true;
      for (std::int64_t row = batch.offset; row < batch.offset + batch.length; ++row) {
        add_wkb({*batch.children[geometry], row});
        for (std::size_t i = 0; i < children.size(); ++i) {
          add_value({*batch.children[children[i]], row}, schema.children[children[i]]->format[0],
                    builder_.block().columns[i]);
        }
        if (builder_.full()) flush();
      }
    }
  }

  OGRLayer& layer_;
  const IngestRequest& request_;
  const std::function<void(format::Features)>& emit_;
  ErrorTrap trap_;
  driver::BlockBuilder builder_;
  std::uint64_t skipped_curves_ = 0;
};

}  // namespace

IngestReport ingest(OGRLayer& layer, const IngestRequest& request,
                    const std::function<void(format::Features)>& emit,
                    std::optional<IdRange> range) {
  return naming_failures(request.subject,
                         [&] { return LayerScan(layer, request, emit).run(range); });
}

}  // namespace spt
