// Makes a data set of a GeoDataFrame's columns in one call; feature by feature from Python it would
// take far longer than the burn. Only python/gdal_spt/_table.py uses this, and it is no part of the
// C API.
#include <ogrsf_frmts.h>

#include <span>

#include "driver/gdal_versions.h"
#include "lib/api/boundary.h"
#include "lib/crs/crs.h"
#include "lib/gdal/error_trap.h"

namespace {

using namespace spt;

struct Column {
  const char* name;
  OGRFieldType type;
  OGRFieldSubType subtype;
  const std::uint8_t* is_null;  ///< One for each row.
  /// An int64 or a double for each row; or else all rows' bytes, with a zero after each text.
  const void* values;
  const std::int64_t* starts;  ///< Where each row's bytes start and end. Null for numbers.

  const char* bytes(std::size_t row) const {
    return static_cast<const char*>(values) + starts[row];
  }
};

void set_field(OGRFeature& feature, int field, const Column& column, std::size_t row) {
  if (column.is_null[row] != 0) return feature.SetFieldNull(field);
  if (column.starts != nullptr) return feature.SetField(field, column.bytes(row));
  if (column.type == OFTReal)
    return feature.SetField(field, static_cast<const double*>(column.values)[row]);
  feature.SetField(field, static_cast<const GIntBig*>(column.values)[row]);
}

OGRGeometry* parse_geometry(const Column& column, std::size_t row) {
  if (column.is_null[row] != 0) return nullptr;
  OGRGeometry* geometry = nullptr;
  const auto size = static_cast<std::size_t>(column.starts[row + 1] - column.starts[row]);
  if (OGRGeometryFactory::createFromWkb(column.bytes(row), nullptr, &geometry, size) != OGRERR_NONE)
    throw UsageError("GDAL cannot read the geometry in row ", row, ". Mend it, or leave it out");
  return geometry;
}

GDALDatasetUniquePtr make_table(const char* crs, std::size_t rows, const Column& geometries,
                                std::span<const Column> fields) {
  const ErrorTrap trap;
  GDALDriver* memory = GetGDALDriverManager()->GetDriverByName(driver::kVectorMemoryDriver);
  GDALDatasetUniquePtr table(
      memory != nullptr ? memory->Create("GeoDataFrame", 0, 0, 0, GDT_Unknown, nullptr) : nullptr);
  const Crs parsed = crs != nullptr ? parse_crs(crs, "The frame's CRS") : nullptr;
  OGRLayer* layer =
      table ? table->CreateLayer(geometries.name, const_cast<OGRSpatialReference*>(parsed.get()))
            : nullptr;
  trap.check("GDAL cannot make a layer in memory", layer != nullptr);
  for (const Column& column : fields) {
    OGRFieldDefn definition(column.name, column.type);
    definition.SetSubType(column.subtype);
    trap.check(cat("Column ", column.name), layer->CreateField(&definition) == OGRERR_NONE);
  }
  OGRFeature feature(layer->GetLayerDefn());
  for (std::size_t row = 0; row < rows; ++row) {
    feature.SetFID(OGRNullFID);
    feature.SetGeometryDirectly(parse_geometry(geometries, row));
    for (std::size_t i = 0; i < fields.size(); ++i)
      set_field(feature, static_cast<int>(i), fields[i], row);
    if (layer->CreateFeature(&feature) != OGRERR_NONE) trap.check(cat("Row ", row), false);
  }
  return table;
}

}  // namespace

/// The first column holds well-known binary, and names the layer. `crs` may be null.
extern "C" SPT_API GDALDatasetH SPTPrivateTable(const char* crs, std::size_t rows,
                                                std::size_t column_count, const void* columns) {
  return api::api_call<GDALDatasetH>(nullptr, [&] {
    const std::span all(static_cast<const Column*>(columns), column_count);
    return make_table(crs, rows, all.front(), all.subspan(1)).release();
  });
}
