#include "lib/map/map_file.h"

#include <filesystem>

#include "driver/schema_conversion.h"
#include "driver/vsi_storage.h"
#include "lib/gdal/error_trap.h"
#include "lib/map/map_data.h"
#include "lib/map/scene.h"
#include "lib/raster/output.h"

namespace spt {
namespace {

namespace fs = std::filesystem;

constexpr int kVersion = 1;
constexpr std::array kFormats = {"SPT",     "ESRI Shapefile", "GPKG",    "FlatGeobuf",
                                 "Parquet", "Arrow",          "GeoJSON", "GeoJSONSeq",
                                 "CSV",     "OpenFileGDB"};

CPLJSONArray array_of(const auto& items) {
  CPLJSONArray array;
  for (const auto& item : items) array.Add(item);
  return array;
}

// A map and the data beside or below it can be moved together.
std::string name_in_file(const std::string& source, const std::string& map_path) {
  if (driver::is_virtual_path(source)) return source;
  const fs::path absolute = fs::absolute(source).lexically_normal();
  const fs::path relative =
      absolute.lexically_relative(fs::absolute(map_path).lexically_normal().parent_path());
  return driver::is_virtual_path(map_path) || relative.string().starts_with("..") ? absolute
                                                                                  : relative;
}

Georeference fine_grid(Georeference grid) {
  constexpr double kPixelMetres = 0.5;
  constexpr int kWithoutCrs = 4096;
  const double pixel = std::abs(grid.from_pixel.xx);
  const double wanted = grid.crs ? pixel * metres_per_unit(*grid.crs) / kPixelMetres : kWithoutCrs;
  const int most = MapView::kLargestSide / std::max(grid.width, grid.height);
  const int factor = static_cast<int>(std::clamp<double>(wanted, 1, most));
  grid.width *= factor;
  grid.height *= factor;
  grid.from_pixel.xx /= factor;
  grid.from_pixel.yy /= factor;
  return grid;
}

CPLJSONObject as_json(const MapOptions& options, const std::vector<DatasetRef>& sources,
                      const Georeference& grid) {
  CPLJSONObject json;
  json.Add("sptmap", kVersion);
  CPLJSONArray names;
  for (const DatasetRef& source : sources)
    names.Add(name_in_file(source.name, options.output.name));
  json.Add("sources", names);
  if (!options.source.layers.empty()) json.Add("layers", array_of(options.source.layers));
  if (!options.source.where.empty()) json.Add("where", options.source.where);
  if (!options.source.crs.empty())
    json.Add("source_crs", driver::to_crs(parse_crs(options.source.crs, "-s_srs").get()).wkt);
  if (options.grid.wrap_dateline) json.Add("wrapdateline", true);
  json.Add("style", options.settings.as_json());
  json.Add("size", array_of(std::array{grid.width, grid.height}));
  json.Add("geotransform", array_of(std::bit_cast<std::array<double, 6>>(grid.from_pixel)));
  if (grid.crs) json.Add("crs", driver::to_crs(grid.crs.get()).wkt);
  return json;
}

std::vector<std::string> texts_in(const CPLJSONObject& json, const char* key) {
  const CPLJSONObject member = json.GetObj(key);
  if (member.GetType() == CPLJSONObject::Type::String) return {member.ToString()};
  std::vector<std::string> texts;
  for (const CPLJSONObject& item : json.GetArray(key)) texts.push_back(item.ToString());
  return texts;
}

// A CRS in a file that may come from anyone is never the name of another file, or a URL.
std::string crs_in(const CPLJSONObject& json, const char* key) {
  const std::string text = json.GetString(key);
  if (text.empty()) return "";
  OGRSpatialReference crs;
  const ErrorTrap trap;
  refuse_if(
      crs.SetFromUserInput(
          text.c_str(), OGRSpatialReference::SET_FROM_USER_INPUT_LIMITATIONS_get()) != OGRERR_NONE,
      cat('"', key, "\" is no CRS. Give WKT, or a code such as EPSG:3857"));
  return driver::to_crs(&crs).wkt;
}

Georeference grid_in(const CPLJSONObject& json) {
  const CPLJSONArray size = json.GetArray("size");
  const CPLJSONArray numbers = json.GetArray("geotransform");
  std::array<double, 6> coefficients{};
  refuse_if(!size.IsValid() || size.Size() != 2 || !numbers.IsValid() ||
                numbers.Size() != std::ssize(coefficients),
            R"(it needs a "size" of 2 numbers and a "geotransform" of 6)");
  for (int i = 0; i < numbers.Size(); ++i) coefficients.at(i) = numbers[i].ToDouble(kNaN);
  const std::string crs = crs_in(json, "crs");
  Georeference grid = {size[0].ToInteger(), size[1].ToInteger(),
                       std::bit_cast<Affine>(coefficients),
                       crs.empty() ? nullptr : parse_crs(crs, "crs")};
  refuse_if(std::min(grid.width, grid.height) < 1 ||
                std::max(grid.width, grid.height) > MapView::kLargestSide,
            cat(R"(each side of its "size" must be from 1 to )", MapView::kLargestSide));
  const Affine& a = grid.from_pixel;
  refuse_if(!(a.xx > 0 && a.yy < 0 && a.xy == 0 && a.yx == 0 &&
              is_finite(a({1.0 * grid.width, 1.0 * grid.height}))),
            R"(its "geotransform" must have north up)");
  return grid;
}

MapFile parsed(const CPLJSONObject& json, const std::string& path) {
  constexpr std::array<std::string_view, 10> kKeys = {
      "sptmap",       "sources", "layers", "where",        "source_crs",
      "wrapdateline", "style",   "size",   "geotransform", "crs"};
  refuse_if(json.GetInteger("sptmap") != kVersion,
            cat("it is of version ", json.GetObj("sptmap").ToString(), ", and this gdal-spt reads ",
                kVersion));
  for (const CPLJSONObject& member : json.GetChildren())
    refuse_if(std::ranges::count(kKeys, member.GetName()) == 0,
              cat("a map has no \"", member.GetName(), "\". It has ", join(kKeys, ", ")));
  MapFile file = {{}, grid_in(json)};
  MapOptions& options = file.options;
  std::vector<DatasetRef> sources;
  for (const std::string& name : texts_in(json, "sources"))
    sources.push_back(
        {name.starts_with('/') ? name : cat(format::folder_of(driver::anchored(path)), '/', name)});
  refuse_if(sources.empty(), R"(it lists no "sources")");
  options.source.set_inputs(std::move(sources));
  options.source.open.drivers.assign(kFormats.begin(), kFormats.end());
  options.source.open.mapping = format::Mapping::never;
  options.source.layers = texts_in(json, "layers");
  options.source.where = json.GetString("where");
  options.source.crs = crs_in(json, "source_crs");
  options.settings.add_defaults(json.GetObj("style"), "its style");
  options.grid.wrap_dateline = json.GetBool("wrapdateline");
  options.grid.target_crs = crs_in(json, "crs");
  options.grid.extent =
      bounds_of(Window{0, 0, file.grid.width, file.grid.height}.box(), file.grid.from_pixel);
  options.grid.size = {file.grid.width, file.grid.height};
  return file;
}

}  // namespace

Georeference write_map_file(const MapOptions& given, const Progress& progress,
                            const Notify& notify) {
  const std::string& path = given.output.name;
  const std::vector<DatasetRef> sources =
      given.source.several.empty() ? std::vector<DatasetRef>{given.source} : given.source.several;
  refuse_if(!given.source.sql.empty() || !given.source.open.settings.empty() ||
                given.source.skip_failures ||
                std::ranges::any_of(sources,
                                    [](const DatasetRef& source) {
                                      return source.dataset != nullptr || !exists(source.name);
                                    }),
            path +
                " can name only files that exist, and cannot keep -sql, -oo or -skipfailures. "
                "Store the features first, with gdal_spt_merge or ogr2ogr");
  refuse_if(given.has_legend || given.window || !given.grid.assigned_crs.empty() ||
                !given.output.creation_options.empty(),
            path + " cannot keep -legend, -window, -a_srs or -co");
  MapOptions options = given;
  options.source.open.drivers.assign(kFormats.begin(), kFormats.end());
  for (const DatasetRef& source : sources) {
    const ErrorTrap quiet;
    const auto* known = static_cast<GDALDriver*>(
        GDALIdentifyDriverEx(source.name.c_str(), GDAL_OF_VECTOR, nullptr, nullptr));
    refuse_if(known != nullptr &&
                  std::ranges::count(options.source.open.drivers, known->GetDescription()) == 0,
              cat(source.name, ": an .sptmap names only ", join(kFormats, ", "),
                  ". Convert it with gdal_spt_merge"));
  }
  const MapData data(options, MapData::Use::browsing, progress, notify);
  check_output(path, data.source.files(options.grid.like), true);
  const bool has_size = options.grid.size || options.grid.resolution || !options.grid.like.empty();
  const CPLJSONObject json = as_json(
      options, sources, has_size ? data.placement.raster : fine_grid(data.placement.raster));
  const Georeference grid = naming_failures<UsageError>(path, [&] {
    try {
      return grid_in(json);
    } catch (const UsageError& error) {
      throw UnnamedError(error.what());
    }
  });
  StagedFile staged(path);
  const std::string text = json.Format(CPLJSONObject::PrettyFormat::Pretty) + '\n';
  VSILFILE* file = VSIFOpenL(staged.path().c_str(), "wb");
  const bool is_written = file != nullptr && VSIFWriteL(text.data(), text.size(), 1, file) == 1;
  if (file == nullptr || VSIFCloseL(file) != 0 || !is_written)
    throw IoError(path, ": cannot write: ", VSIStrerror(errno));
  staged.publish();
  return grid;
}

MapFile MapFile::read(const std::string& path) {
  const CPLJSONObject json = read_json_object(path);
  try {
    return parsed(json, path);
  } catch (const UsageError& error) {
    throw UsageError(path, ": ", error.what());
  }
}

}  // namespace spt
