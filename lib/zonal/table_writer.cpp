#include "lib/zonal/table_writer.h"

#include <filesystem>
#include <numeric>

#include "driver/geometry_conversion.h"
#include "driver/schema_conversion.h"
#include "driver/value_conversion.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/raster/output.h"

namespace spt {
namespace {

using format::Shape;

bool writes_vectors(GDALDriver& driver) {
  return driver.GetMetadataItem(GDAL_DCAP_VECTOR) != nullptr &&
         driver.GetMetadataItem(GDAL_DCAP_CREATE) != nullptr;
}

GDALDriver& find_vector_driver(const OutputOptions& output) {
  GDALDriverManager& manager = *GetGDALDriverManager();
  if (output.name.empty()) {
    // Before GDAL 3.11, MEM held only rasters.
    GDALDriver* memory = manager.GetDriverByName("MEM");
    if (memory == nullptr || !writes_vectors(*memory)) memory = manager.GetDriverByName("Memory");
    if (memory == nullptr) throw UsageError("This GDAL has no driver for features in memory");
    return *memory;
  }
  GDALDriver* driver = output.format.empty() ? driver_for_extension(output.name, writes_vectors)
                                             : manager.GetDriverByName(output.format.c_str());
  if (driver == nullptr || !writes_vectors(*driver)) {
    throw UsageError(output.name, ": this GDAL writes no table ",
                     output.format.empty() ? "with that extension" : "as " + output.format,
                     ". The last name is the output: use .csv or .gpkg, or name a format with -of");
  }
  const char* prefix = driver->GetMetadataItem(GDAL_DMD_CONNECTION_PREFIX);
  refuse_if(
      (prefix != nullptr && STARTS_WITH_CI(output.name.c_str(), prefix)) ||
          same_name(output.format, "MEM") || same_name(output.format, "Memory"),
      cat("-of ", output.format, " makes no file. Write a .gpkg, and copy that with ogr2ogr"));
  return *driver;
}

// The type of all the zones' geometries. A shapefile's layer may claim polygons and hold several
// in one, which other formats refuse.
format::GeometryType common_type(const Zones& zones) {
  std::set<Shape> shapes;
  bool z = false;
  bool m = false;
  format::Geometries structure;
  zones.for_each_block([&](const SourceLayer& layer, format::LazyBlock& block, const auto& rows) {
    layer.features.chunks().read_structure(block.entry(), format::Records::read, structure);
    for (const std::uint32_t row : rows) {
      shapes.insert(format::shape_of(structure.types[row]));
      z = z || format::has_z(structure.types[row]);
      m = m || format::has_m(structure.types[row]);
    }
  });
  shapes.erase(Shape::none);
  for (const Shape several : {Shape::multi_point, Shape::multi_line, Shape::multi_polygon}) {
    if (shapes.contains(several)) shapes.erase(format::member_of(several));
  }
  return format::geometry_type(shapes.size() == 1 ? *shapes.begin() : Shape::none, z, m);
}

// Gives geometries the type and the CRS of the output, which is that of the first layer.
class GeometryCopier {
 public:
  explicit GeometryCopier(OGRLayer& output) : output_(output) {}

  std::unique_ptr<OGRGeometry> copy(const SourceLayer& layer, const Crs& target,
                                    format::LazyBlock& block, std::size_t row) {
    std::unique_ptr<OGRGeometry> geometry = driver::to_ogr_geometry(block.geometries(), row);
    if (!geometry) return nullptr;
    const OGRwkbGeometryType type = wkbFlatten(output_.GetGeomType());
    if (OGR_GT_GetCollection(wkbFlatten(geometry->getGeometryType())) == type &&
        type != wkbUnknown) {
      std::unique_ptr<OGRGeometry> several(OGRGeometryFactory::createGeometry(type));
      several->toGeometryCollection()->addGeometryDirectly(geometry.release());
      geometry = std::move(several);
    }
    if (std::exchange(layer_, &layer) != &layer) {
      const bool differs = target && layer.crs && !same_crs(*layer.crs, *target);
      way_.reset(differs ? OGRCreateCoordinateTransformation(layer.crs.get(), target.get())
                         : nullptr);
    }
    if (way_ && geometry->transform(way_.get()) != OGRERR_NONE) {
      throw UsageError("Layer ", layer.name, " cannot be written in ", describe(target.get()),
                       ", the CRS of the first. Choose one with -l, or write a CSV file");
    }
    return geometry;
  }

 private:
  OGRLayer& output_;
  const SourceLayer* layer_ = nullptr;
  std::unique_ptr<OGRCoordinateTransformation> way_;
};

}  // namespace

TableWriter::TableWriter(const ZonalOptions& options, const std::vector<std::string>& inputs)
    : options_(options),
      name_(options.output.name.empty() ? "The table" : options.output.name),
      driver_(find_vector_driver(options.output)) {
  check_output(options.output.name, inputs, options.output.overwrite);
  if (!options.output.name.empty()) staged_.emplace(options.output.name);
}

void TableWriter::check_width(std::size_t columns) const {
  using Limit = std::pair<const char*, std::size_t>;
  for (const auto& [name, most] : {Limit{"CSV", 10000},
                                   {"GPKG", 1998},
                                   {"SQLite", 1998},
                                   {"XLSX", 2000},
                                   {"ESRI Shapefile", 2046}}) {
    refuse_if(
        is_format(name) && columns > most,
        cat(name_, ": the table has ", columns, " columns, and the limit of that format is ", most,
            ". Write a .fgb, a .parquet or an .spt, or choose fewer with -b and -stat"));
  }
}

// A spreadsheet would take some texts for formulas, and an apostrophe before one says that it is
// not.
std::string TableWriter::as_plain_text(const std::string& text) {
  const bool is_formula =
      is_format("CSV")
          ? text.size() > 1 && text.find_first_of("=+-@\t\r") == 0 && !parse_number(text)
          : is_format("ODS") && text.starts_with("of:=");
  quoted_texts_ += is_formula ? 1 : 0;
  return is_formula ? '\'' + text : text;
}

OGRLayer& TableWriter::create_layer(GDALDataset& dataset, const ZoneTable& table) {
  CPLStringList options = to_string_list(options_.layer_options);
  // Its index would put the features in another order.
  if (is_format("FlatGeobuf") && options.FetchNameValue("SPATIAL_INDEX") == nullptr)
    options.SetNameValue("SPATIAL_INDEX", "NO");
  const std::filesystem::path path = options_.output.name;
  const bool has_geometries = !is_format("XLSX") && !is_format("ODS") &&
                              !same_name(path.extension().string(), ".dbf") &&
                              (!is_format("CSV") || options.FetchNameValue("GEOMETRY") != nullptr);
  const Crs& crs = table.zones.layers().front().crs;
  const driver::CrsPtr own_crs(crs && has_geometries ? crs->Clone() : nullptr);
  const std::string name = !options_.layer_name.empty() ? options_.layer_name
                           : path.empty()               ? "zones"
                                                        : path.stem().string();
  const ErrorTrap trap;
  OGRLayer* layer = dataset.CreateLayer(
      name.c_str(), own_crs.get(),
      has_geometries ? driver::to_ogr_geometry_type(common_type(table.zones)) : wkbNone,
      options.List());
  trap.check(name_ + ": cannot create the layer", layer != nullptr);

  const driver::DefinitionPtr wanted = driver::to_ogr_definition({});
  for (format::Field field : table.zones.fields()) {
    field.name = as_plain_text(field.name);
    field.nullable = true;
    field.unique = false;
    driver::add_ogr_field(*wanted, field);
  }
  for (const StatisticColumn& column : table.columns) {
    const OGRFieldDefn field(as_plain_text(column.name).c_str(),
                             column.is_integer ? OFTInteger64 : OFTReal);
    wanted->AddFieldDefn(&field);
  }
  for (int i = 0; i < wanted->GetFieldCount(); ++i) {
    const int before = layer->GetLayerDefn()->GetFieldCount();
    const bool is_made = layer->CreateField(wanted->GetFieldDefn(i)) == OGRERR_NONE;
    trap.check(
        cat(name_, ": this format cannot take column ", i + 1, " of ", wanted->GetFieldCount(),
            ", ", wanted->GetFieldDefn(i)->GetNameRef(), ". An .spt file can"),
        is_made && layer->GetLayerDefn()->GetFieldCount() == before + 1);
  }
  return *layer;
}

void TableWriter::write_rows(OGRLayer& layer, const ZoneTable& table, const Progress& progress) {
  const Zones& zones = table.zones;
  OGRFeatureDefn& definition = *layer.GetLayerDefn();
  const int own_count = static_cast<int>(zones.fields().size());
  const int first_statistic = definition.GetFieldCount() - static_cast<int>(table.columns.size());
  // The format may have changed the fields' types, so their values pass through a feature that has
  // the zones' own.
  format::Schema own_schema;
  own_schema.fields = zones.fields();
  own_schema.geometry_type = format::kNoGeometryColumn;
  const driver::DefinitionPtr own_definition = driver::to_ogr_definition(own_schema);
  std::vector<int> places(own_count);
  std::iota(places.begin(), places.end(), first_statistic - own_count);
  GeometryCopier geometries(layer);
  const ErrorTrap trap;
  std::size_t zone = 0;
  zones.for_each_block([&](const SourceLayer& source, format::LazyBlock& block, const auto& rows) {
    progress(fraction(zone, zones.count()));
    std::vector<format::Column> columns;
    columns.reserve(own_count);
    for (int i = 0; i < own_count; ++i) columns.push_back(zones.values_in(source, block, i));
    for (const std::uint32_t row : rows) {
      OGRFeature own(own_definition.get());
      for (int i = 0; i < own_count; ++i) {
        driver::set_value(columns[i], row, own, i);
        if (columns[i].type == format::FieldType::text && columns[i].is_set(row))
          own.SetField(i, as_plain_text(own.GetFieldAsString(i)).c_str());
      }
      OGRFeature feature(&definition);
      if (own_count > 0) feature.SetFieldsFrom(&own, places.data(), TRUE);
      int field = first_statistic;
      for (const StatisticColumn& column : table.columns) {
        const double number = column.number_of(zone);
        std::isnan(number) ? feature.SetFieldNull(field) : feature.SetField(field, number);
        ++field;
      }
      if (definition.GetGeomFieldCount() > 0)
        feature.SetGeometryDirectly(
            geometries.copy(source, zones.layers().front().crs, block, row).release());
      ++zone;
      if (layer.CreateFeature(&feature) != OGRERR_NONE || trap.failed())
        trap.check(cat(name_, ": cannot write row ", zone), false);
    }
  });
}

GDALDatasetUniquePtr TableWriter::write(const ZoneTable& table, const Progress& progress) {
  // The CSV driver makes a folder of any other name.
  const bool is_renamed = is_format("CSV") && !lower_case(name_).ends_with(".csv");
  const std::string path = !staged_     ? ""
                           : is_renamed ? staged_->work_path("table.csv")
                                        : staged_->path();
  const ErrorTrap trap;
  GDALDatasetUniquePtr dataset(driver_.Create(
      path.c_str(), 0, 0, 0, GDT_Unknown, to_string_list(options_.output.creation_options).List()));
  trap.check(name_ + ": cannot create it", dataset != nullptr);
  OGRLayer& layer = create_layer(*dataset, table);
  const bool is_transaction =
      dataset->TestCapability(ODsCTransactions) != 0 && dataset->StartTransaction() == OGRERR_NONE;
  write_rows(layer, table, progress);
  trap.check(name_ + ": cannot write",
             !is_transaction || dataset->CommitTransaction() == OGRERR_NONE);
  if (quoted_texts_ > 0) {
    warn(name_, ": an apostrophe has been put before ", counted(quoted_texts_, "text"),
         " that a spreadsheet would take for a formula. A .gpkg or an .xlsx needs none");
  }
  if (!staged_) return dataset;
  dataset.reset();
  trap.check(name_ + ": cannot write",
             !is_renamed || VSIRename(path.c_str(), staged_->path().c_str()) == 0);
  staged_->publish();
  return nullptr;
}

}  // namespace spt
