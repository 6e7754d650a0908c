#include "lib/vector/layer_stream.h"

#include "driver/schema_conversion.h"
#include "lib/gdal/datasets.h"
#include "lib/gdal/error_trap.h"
#include "lib/vector/arrow_values.h"

namespace spt {
namespace {

bool suits_arrow_stream(GDALDataset& dataset, OGRLayer& layer, const IngestRequest& request) {
  if (request.purpose != IngestRequest::Purpose::drawing || request.is_query_result ||
      request.point_columns || !driver::has_dependable_arrow_stream(layer) ||
      layer.GetSpatialFilter() != nullptr)
    return false;
  // These two apply a condition before they make batches, in the same code as for features.
  if (is_of_driver(dataset, {"GPKG", "SPT"})) return true;
  if (layer.GetAttrQueryString() != nullptr) return false;
  if (is_of_driver(dataset, {"FlatGeobuf", "ESRI Shapefile"})) return true;
  // With some fields ignored, a column that follows the geometry in the file changes places with it
  // in the batches. ArrowRows sees that for a number, but text has a geometry's buffers. The ids
  // of a stream that starts at a later row group count from 0.
  return is_of_driver(dataset, {"Parquet", "Arrow"}) &&
         std::ranges::all_of(request.fields, [&](int field) {
           return field != kIdField && is_number(field_of(layer, field).type);
         });
}

// Whether the column gives just what the features do. They differ for dictionaries and times.
bool stands_for(const ArrowSchema& column, format::FieldType type) {
  const std::optional<format::Field> field = field_for(column);
  return field && column.dictionary == nullptr && column.format[0] != 'd' &&
         (is_integer(type)
              ? is_integer(field->type)
              : field->type == type && (is_number(type) || type == format::FieldType::text));
}

// Throws UnnamedError if the stream fails.
std::unique_ptr<ArrowRows> try_stream(OGRLayer& layer, const IngestRequest& request,
                                      bool asks_for_wkb, std::int64_t most_rows) {
  const bool has_ids = std::ranges::count(request.fields, kIdField) > 0;
  // A small batch stays in the cache, and the next can be fetched while it is parsed.
  const char* const options[] = {"MAX_FEATURES_IN_BATCH=4096",
                                 has_ids ? "INCLUDE_FID=YES" : "INCLUDE_FID=NO",
                                 asks_for_wkb ? "GEOMETRY_ENCODING=WKB" : nullptr, nullptr};
  ArrowArrayStream opened{};
  if (!layer.GetArrowStream(&opened, options)) return nullptr;
  ArrowStream stream(opened);
  const auto child_named = [&](std::string_view name, std::string_view otherwise) {
    return find_child(stream.schema(), name.empty() ? otherwise : name);
  };
  std::vector<int> columns;
  for (const int field : request.fields) {
    const format::Field wanted = field_of(layer, field);
    const int child = field == kIdField ? child_named(layer.GetFIDColumn(), "OGC_FID")
                                        : find_child(stream.schema(), wanted.name);
    if (child < 0 || !stands_for(*stream.schema().children[child], wanted.type)) return nullptr;
    columns.push_back(child);
  }
  const int child = child_named(layer.GetGeometryColumn(), "wkb_geometry");
  const format::Shape shape = format::shape_of(driver::to_geometry_type(layer.GetGeomType()));
  const auto geometry = child < 0 ? std::nullopt : ArrowGeometry::of(stream.schema(), child, shape);
  return geometry ? std::make_unique<ArrowRows>(std::move(stream), *geometry, columns, most_rows)
                  : nullptr;
}

}  // namespace

std::unique_ptr<ArrowRows> open_layer_stream(GDALDataset& dataset, OGRLayer& layer,
                                             const IngestRequest& request, std::int64_t most_rows) {
  if (!suits_arrow_stream(dataset, layer, request)) return nullptr;
  // A stream may refuse a column that the features can give. They report any real damage again.
  const ErrorTrap trial;
  try {
    // GeoArrow is quickest as it is stored. Any other encoding is converted.
    std::unique_ptr<ArrowRows> rows = try_stream(layer, request, false, most_rows);
    if (!rows) rows = try_stream(layer, request, true, most_rows);
    return trial.failed() ? nullptr : std::move(rows);
  } catch (const UnnamedError&) {
    return nullptr;
  }
}

}  // namespace spt
