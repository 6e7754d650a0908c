#include "lib/vector/arrow_table.h"

#include <cpl_json.h>

#include <array>

#include "lib/gdal/error_trap.h"
#include "lib/vector/arrow_values.h"

namespace spt {
namespace {

std::string name_of(const ArrowSchema& column) {
  return column.name != nullptr ? column.name : "";
}

std::string list_columns(const ArrowSchema& table) {
  std::vector<std::string> names;
  for (const ArrowSchema* column : std::span(table.children, table.n_children))
    names.push_back(name_of(*column));
  return join(names, ", ");
}

// An empty object for empty text.
CPLJSONObject parse_json(std::string_view text) {
  const ErrorTrap trap;
  CPLJSONDocument document;
  if (!text.empty() && !document.LoadMemory(std::string(text)))
    throw UnnamedError("its metadata is not JSON: ", trap.first_failure());
  return document.GetRoot();
}

// GetObj() would take a slash in the name for a path.
CPLJSONObject member_named(const CPLJSONObject& object, const std::string& name) {
  for (const CPLJSONObject& member : object.GetChildren()) {
    if (member.GetName() == name) return member;
  }
  return {};
}

std::string_view extension_of(const ArrowSchema& column) {
  return metadata_item(column, "ARROW:extension:name");
}

int coordinate_column(const ArrowSchema& table, const char* name) {
  const int column = find_child(table, name);
  if (column < 0)
    throw UnnamedError("there is no column ", name, ". Its columns are ", list_columns(table));
  const std::optional<format::Field> field = field_for(*table.children[column]);
  if (!field || !is_number(field->type))
    throw UnnamedError("column ", name, " does not hold numbers. Cast it to double");
  return column;
}

int geometry_column(const ArrowSchema& table, const std::string& primary) {
  if (const int column = find_child(table, primary); !primary.empty() && column >= 0) return column;
  std::vector<int> marked;
  std::vector<int> named;
  for (int i = 0; i < table.n_children; ++i) {
    const std::string_view extension = extension_of(*table.children[i]);
    const std::string name = lower_case(name_of(*table.children[i]));
    if (extension == "ogc.wkb" ||
        (extension.starts_with("geoarrow.") && extension != "geoarrow.box"))
      marked.push_back(i);
    if (name == "geometry" || name == "geom" || name == "wkb_geometry" || name == "wkb")
      named.push_back(i);
  }
  const std::vector<int>& found = marked.empty() ? named : marked;
  if (found.empty())
    throw UnnamedError("no column is marked as geometries, or named geometry. For points, name ",
                       "two of its columns with x and y: ", list_columns(table));
  if (found.size() > 1)
    throw UnnamedError("both ", name_of(*table.children[found[0]]), " and ",
                       name_of(*table.children[found[1]]), " hold geometries. Select one");
  return found.front();
}

format::Shape shape_named(std::string_view encoding) {
  constexpr std::array<std::string_view, 6> kNames = {
      "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon"};
  const auto* const found = std::ranges::find(kNames, encoding.substr(encoding.find('.') + 1));
  return found == kNames.end() ? format::Shape::none
                               : static_cast<format::Shape>(found - kNames.begin() + 1);
}

std::string crs_in(const CPLJSONObject& description) {
  const CPLJSONObject crs = description.GetObj("crs");
  const std::string text = crs.GetType() == CPLJSONObject::Type::Object
                               ? crs.Format(CPLJSONObject::PrettyFormat::Plain)
                               : crs.ToString();
  const double epoch = description.GetDouble("epoch");
  return text.empty() || epoch == 0 ? text : cat(text, '@', epoch);
}

}  // namespace

TableGeometry find_geometry(const ArrowSchema& table, const char* x, const char* y) {
  if (std::string_view(table.format) != "+s")
    throw UnnamedError("it is a single column, not a table. Put it in one");
  if (x != nullptr && y != nullptr)
    return {ArrowGeometry::of_coordinates(coordinate_column(table, x), coordinate_column(table, y)),
            ""};
  const CPLJSONObject geoparquet = parse_json(metadata_item(table, "geo"));
  const int column = geometry_column(table, geoparquet.GetString("primary_column"));
  const ArrowSchema& child = *table.children[column];
  const CPLJSONObject stored = member_named(geoparquet.GetObj("columns"), name_of(child));
  const CPLJSONObject extension = parse_json(metadata_item(child, "ARROW:extension:metadata"));
  const std::string encoding =
      extension_of(child).empty() ? stored.GetString("encoding") : std::string(extension_of(child));
  const auto geometry = ArrowGeometry::of(table, column, shape_named(encoding));
  if (!geometry)
    throw UnnamedError("column ", name_of(child), " is neither well-known binary nor one of ",
                       "GeoArrow's points, lines, polygons or their multiples. Convert it to WKB");
  std::string crs = crs_in(extension);
  // GeoParquet means longitude and latitude unless it says otherwise.
  if (crs.empty() && !stored.GetChildren().empty())
    crs = stored.GetObj("crs").IsValid() ? crs_in(stored) : "OGC:CRS84";
  return {*geometry, crs};
}

}  // namespace spt
