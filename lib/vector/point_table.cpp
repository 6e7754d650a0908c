#include "lib/vector/point_table.h"

#include <cstring>

#include "core/common/error.h"

namespace spt {
namespace {

// Such as "Longitude", "lng", "LAT_DD", "Latitude (deg)" and "decimalLatitude".
std::vector<int> columns_named(const OGRFeatureDefn& table,
                               std::initializer_list<std::string_view> names) {
  std::vector<int> found;
  for (int i = 0; i < table.GetFieldCount(); ++i) {
    std::string name = lower_case(table.GetFieldDefn(i)->GetNameRef());
    std::erase_if(name, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
    if (name.starts_with("decimal")) name.erase(0, std::strlen("decimal"));
    for (const std::string_view unit : {"dd", "deg", "degrees", "wgs84"}) {
      if (name.ends_with(unit)) name.resize(name.size() - unit.size());
    }
    if (std::ranges::count(names, name) > 0) found.push_back(i);
  }
  return found;
}

// A coordinate has no thousands, so a comma in it is a decimal one.
std::optional<double> coordinate_of(const OGRFeature& row, int column) {
  if (row.IsFieldSetAndNotNull(column) == 0) return std::nullopt;
  const OGRFieldType type = row.GetFieldDefnRef(column)->GetType();
  if (type == OFTReal || type == OFTInteger || type == OFTInteger64)
    return row.GetFieldAsDouble(column);
  return parse_number(CPLString(row.GetFieldAsString(column)).Trim().replaceAll(',', '.'));
}

}  // namespace

std::optional<PointColumns> PointColumns::of(OGRLayer& layer, const std::string& subject) {
  if (layer.GetGeomType() != wkbNone) return std::nullopt;
  const OGRFeatureDefn& table = *layer.GetLayerDefn();
  const std::vector<int> x = columns_named(table, {"lon", "long", "lng", "longitude"});
  const std::vector<int> y = columns_named(table, {"lat", "latitude"});
  if (x.empty() || y.empty()) return std::nullopt;
  if (x.size() == 1 && y.size() == 1) return PointColumns{x[0], y[0]};
  const std::vector<int>& twice = x.size() > 1 ? x : y;
  throw UsageError(subject, ": both ", table.GetFieldDefn(twice[0])->GetNameRef(), " and ",
                   table.GetFieldDefn(twice[1])->GetNameRef(), " could be the ",
                   x.size() > 1 ? "longitude" : "latitude",
                   ". Rename one, or leave it out with ogr2ogr -select");
}

std::optional<Point> PointColumns::position_of(const OGRFeature& row) const {
  const Point point = {coordinate_of(row, longitude).value_or(kNaN),
                       coordinate_of(row, latitude).value_or(kNaN)};
  const bool is_valid =
      in_degrees ? std::abs(point.x) <= 360 && std::abs(point.y) <= 90 : is_finite(point);
  return is_valid ? std::optional(point) : std::nullopt;
}

std::string PointColumns::notice(OGRLayer& layer, const std::string& subject) const {
  const auto name = [&](int column) {
    return layer.GetLayerDefn()->GetFieldDefn(column)->GetNameRef();
  };
  return cat(subject, ": the columns ", name(longitude), " and ", name(latitude),
             " are taken as points", in_degrees ? " in EPSG:4326. -s_srs names another CRS." : ".");
}

bool holds_only_tables(GDALDataset& dataset) {
  for (OGRLayer* layer : dataset.GetLayers()) {
    if (layer->GetGeomType() != wkbNone) return false;
  }
  return true;
}

}  // namespace spt
