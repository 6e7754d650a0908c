#include "driver/schema_conversion.h"

#include "core/common/error.h"

namespace spt::driver {

format::Crs to_crs(const OGRSpatialReference* crs) {
  if (crs == nullptr || crs->IsEmpty()) return {};
  const char* const options[] = {"FORMAT=WKT2_2019", "MULTILINE=NO", nullptr};
  char* text = nullptr;
  const OGRErr status = crs->exportToWkt(&text, options);
  const std::unique_ptr<char, decltype(&VSIFree)> owner(text, VSIFree);
  if (status != OGRERR_NONE)
    throw UnnamedError("A CRS cannot be written as WKT: ", CPLGetLastErrorMsg());
  return {text, crs->GetDataAxisToSRSAxisMapping(), crs->GetCoordinateEpoch()};
}

CrsPtr to_ogr_crs(const format::Crs& crs) {
  if (crs.wkt.empty()) return nullptr;
  CrsPtr out(new OGRSpatialReference());
  out->SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  if (out->importFromWkt(crs.wkt.c_str()) != OGRERR_NONE) {
    throw UnnamedError("its CRS is not WKT that this PROJ understands: ", crs.wkt.substr(0, 60));
  }
  if (crs.axis_mapping.size() >= 2 && out->GetDataAxisToSRSAxisMapping() != crs.axis_mapping) {
    out->SetDataAxisToSRSAxisMapping(crs.axis_mapping);
  }
  out->SetCoordinateEpoch(crs.epoch);
  return out;
}

format::GeometryType to_geometry_type(OGRwkbGeometryType type) {
  if (type == wkbNone) return format::kNoGeometryColumn;
  OGRwkbGeometryType flat = wkbFlatten(type);
  // GDAL's linear type for these is a single polygon, which cannot hold their faces.
  if (flat == wkbTIN || flat == wkbPolyhedralSurface) flat = wkbMultiPolygon;
  flat = OGR_GT_GetLinear(flat);
  if (flat == wkbTriangle || flat == wkbSurface) flat = wkbPolygon;
  if (flat == wkbLinearRing) flat = wkbLineString;
  if (flat > wkbGeometryCollection) flat = wkbUnknown;
  return format::geometry_type(static_cast<format::Shape>(flat), wkbHasZ(type), wkbHasM(type));
}

OGRwkbGeometryType to_ogr_geometry_type(format::GeometryType type) {
  if (type == format::kNoGeometryColumn) return wkbNone;
  return OGR_GT_SetModifier(static_cast<OGRwkbGeometryType>(format::shape_of(type)),
                            static_cast<int>(format::has_z(type)),
                            static_cast<int>(format::has_m(type)));
}

format::Field to_field(const OGRFieldDefn& field) {
  if (!format::is_field_type(field.GetType())) {
    throw UsageError("Field ", field.GetNameRef(), " has the type ",
                     OGRFieldDefn::GetFieldTypeName(field.GetType()),
                     ", which SPT cannot store. Convert it to String");
  }
  format::Field out;
  out.name = field.GetNameRef();
  out.type = static_cast<format::FieldType>(field.GetType());
  out.subtype = static_cast<std::uint8_t>(field.GetSubType());
  out.width = static_cast<std::uint32_t>(std::max(field.GetWidth(), 0));
  out.precision = static_cast<std::uint32_t>(std::max(field.GetPrecision(), 0));
  out.time_zone = static_cast<std::uint8_t>(time_zone_of(field));
  out.nullable = field.IsNullable() != 0;
  out.unique = field.IsUnique() != 0;
  out.alias = field.GetAlternativeNameRef();
  out.comment = comment_of(field);
  if (field.GetDefault() != nullptr) out.default_value = field.GetDefault();
  return out;
}

void add_ogr_field(OGRFeatureDefn& definition, const format::Field& field) {
  OGRFieldDefn out(field.name.c_str(), static_cast<OGRFieldType>(field.type));
  if (field.subtype <= OFSTMaxSubType) out.SetSubType(static_cast<OGRFieldSubType>(field.subtype));
  out.SetWidth(static_cast<int>(field.width));
  out.SetPrecision(static_cast<int>(field.precision));
  out.SetNullable(static_cast<int>(field.nullable));
  out.SetUnique(static_cast<int>(field.unique));
  out.SetAlternativeName(field.alias.c_str());
  if (!field.default_value.empty()) out.SetDefault(field.default_value.c_str());
  set_comment_and_time_zone(out, field.comment, field.time_zone);
  definition.AddFieldDefn(&out);
}

void set_geometry_column(format::Schema& schema, const OGRGeomFieldDefn& geometry) {
  schema.geometry_type = to_geometry_type(geometry.GetType());
  if (schema.geometry_type == format::kNoGeometryColumn) return;
  schema.geometry_column = geometry.GetNameRef();
  schema.geometry_nullable = geometry.IsNullable() != 0;
  schema.crs = to_crs(geometry.GetSpatialRef());
}

void add_ogr_geometry_field(OGRFeatureDefn& definition, const format::Schema& schema) {
  if (schema.geometry_type == format::kNoGeometryColumn) return;
  OGRGeomFieldDefn geometry(schema.geometry_column.c_str(),
                            to_ogr_geometry_type(schema.geometry_type));
  geometry.SetNullable(static_cast<int>(schema.geometry_nullable));
  geometry.SetSpatialRef(to_ogr_crs(schema.crs).get());
  definition.AddGeomFieldDefn(&geometry);
}

format::Schema to_schema(OGRLayer& layer) {
  const OGRFeatureDefn& definition = *layer.GetLayerDefn();
  format::Schema schema;
  schema.name = layer.GetName();
  schema.geometry_type = format::kNoGeometryColumn;
  if (definition.GetGeomFieldCount() > 0)
    set_geometry_column(schema, *definition.GetGeomFieldDefn(0));
  schema.id_column = layer.GetFIDColumn();
  for (int i = 0; i < definition.GetFieldCount(); ++i) {
    schema.fields.push_back(to_field(*definition.GetFieldDefn(i)));
  }
  schema.metadata = metadata_of(layer);
  return schema;
}

DefinitionPtr to_ogr_definition(const format::Schema& schema) {
  DefinitionPtr definition(new OGRFeatureDefn(schema.name.c_str()));
  definition->Reference();
  definition->SetGeomType(wkbNone);
  add_ogr_geometry_field(*definition, schema);
  for (const format::Field& field : schema.fields) add_ogr_field(*definition, field);
  return definition;
}

format::Metadata metadata_of(GDALMajorObject& object) {
  CPLStringList domains(object.GetMetadataDomainList());
  if (domains.FindString("") < 0) domains.AddString("");
  format::Metadata metadata;
  for (int i = 0; i < domains.size(); ++i) {
    // These describe how the source was stored, not the data.
    if (EQUAL(domains[i], "SHAPEFILE") || EQUAL(domains[i], "DERIVED_SUBDATASETS")) continue;
    for (CSLConstList item = object.GetMetadata(domains[i]); item != nullptr && *item != nullptr;
         ++item) {
      metadata[domains[i]].emplace_back(*item);
    }
  }
  return metadata;
}

void set_metadata(GDALMajorObject& object, const format::Metadata& metadata) {
  for (const auto& [domain, items] : metadata) {
    CPLStringList list;
    for (const std::string& item : items) list.AddString(item.c_str());
    object.SetMetadata(list.List(), domain.c_str());
  }
}

}  // namespace spt::driver
