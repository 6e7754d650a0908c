#include "lib/vector/input.h"

#include <ogrsf_frmts.h>

#include <cstring>
#include <filesystem>
#include <set>

#include "core/format/storage.h"
#include "driver/registration.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/vector/csv_check.h"
#include "lib/vector/point_table.h"
#include "lib/vector/shared_stream.h"

namespace spt {
namespace {

std::string extension_of(const std::string& path) {
  const std::string name =
      format::file_name_of(path.ends_with('/') ? path.substr(0, path.size() - 1) : path);
  const std::size_t dot = name.rfind('.');
  return dot == std::string::npos ? "" : lower_case(name.substr(dot + 1));
}

bool is_hidden(const std::string& relative_path) {
  const std::string path = '/' + relative_path;
  return path.find("/.") != std::string::npos || path.find("/__MACOSX/") != std::string::npos;
}

bool is_link_to_folder(const std::string& path) {
  std::error_code not_local;
  const std::string name = path.ends_with('/') ? path.substr(0, path.size() - 1) : path;
  return std::filesystem::is_symlink(name, not_local) &&
         std::filesystem::is_directory(name, not_local);
}

// The files under folders such as "year=2020" are one data set, and lack the columns that those
// folders name. Returns the way to that data set, with a leading slash unless it is empty.
std::optional<std::string> partitioned_folder(const std::string& relative_path) {
  const std::string path = '/' + relative_path;
  const std::size_t sign = path.find('=');
  if (sign == std::string::npos || sign > path.rfind('/')) return std::nullopt;
  return path.substr(0, path.rfind('/', sign));
}

std::vector<std::string> data_sets_under(const std::string& folder) {
  const CPLStringList listing(VSIReadDirRecursive(folder.c_str()));
  std::set<std::string> names;
  std::set<std::string> lower_names;
  for (int i = 0; i < listing.size(); ++i) {
    names.insert(listing[i]);
    lower_names.insert(lower_case(listing[i]));
  }
  std::set<std::string> found;
  for (const std::string& name : names) {
    const std::string lower = lower_case(name);
    const std::string extension = extension_of(name);
    const std::size_t stem_size = name.size() - extension.size();
    const auto has_sibling = [&](const char* other) {
      return lower_names.contains(lower.substr(0, stem_size) + other);
    };
    if (is_hidden(name)) continue;
    if (const std::size_t at = lower.find(".gdb/"); at != std::string::npos) {
      found.insert(cat(folder, '/', name.substr(0, at + 4)));
    } else if (extension == "dbf" && (has_sibling("shp") || has_sibling("shx"))) {
      // A shapefile that has lost its geometries fails by name, and does not pass for a table.
      if (!has_sibling("shp")) found.insert(cat(folder, '/', name.substr(0, stem_size), "shp"));
    } else if (const auto whole =
                   extension == "parquet" ? partitioned_folder(name) : std::nullopt) {
      found.insert(folder + *whole);
    } else if (has_vector_extension(name) && !name.ends_with('/')) {
      found.insert(cat(folder, '/', name));
    } else if (is_link_to_folder(cat(folder, '/', name))) {
      warn(folder, '/', name, " is a link to a folder, and is not followed. Name it too");
    }
  }
  return {found.begin(), found.end()};
}

// An inner archive that lists nothing, or lies too deep, stands for itself and fails by name.
std::vector<std::string> data_sets_in_zip(const std::string& archive, int depth) {
  constexpr int kMaxDepth = 3;
  std::vector<std::string> found;
  for (const std::string& member : data_sets_under(archive)) {
    std::vector<std::string> inner;
    if (is_zip(member) && depth < kMaxDepth) {
      inner = data_sets_in_zip(cat("/vsizip/{", member, '}'), depth + 1);
    }
    if (inner.empty()) inner = {member};
    found.insert(found.end(), inner.begin(), inner.end());
  }
  return found;
}

void start_reading(OGRLayer& layer, const std::string& where) {
  layer.SetAttributeFilter(where.c_str());
  layer.ResetReading();
  const OGRFeatureUniquePtr first(layer.GetNextFeature());
}

// SQLite compiles a condition only at the first read, where a mistake in it would pass for damage
// to the file. This reports the mistake now, as a failure of GDAL's.
void compile_in_sqlite(OGRLayer& layer, const std::string& where) {
  {
    const ErrorTrap quiet;
    start_reading(layer, where + "\nLIMIT 0");
    if (!quiet.failed()) return;
  }
  // The condition may have a LIMIT of its own.
  start_reading(layer, where);
}

GDALDatasetUniquePtr open_with_gdal(const std::string& path,
                                    const std::vector<std::string>& drivers,
                                    const CPLStringList& settings) {
  ErrorTrap trap;
  GDALDatasetUniquePtr dataset(GDALDataset::Open(path.c_str(),
                                                 GDAL_OF_VECTOR | GDAL_OF_VERBOSE_ERROR,
                                                 to_string_list(drivers).List(), settings.List()));
  // This driver goes on without the attributes or the shapes that it cannot read.
  if (dataset && !is_of_driver(*dataset, {"ESRI Shapefile"})) trap.forgive(path);
  // The file is named once.
  const std::string name = path.ends_with('/') ? path : format::file_name_of(path);
  if (trap.failed() && trap.first_failure().find(name) != std::string::npos)
    throw IoError(trap.first_failure());
  trap.check(path + ": cannot open it as vector data", dataset != nullptr);
  return dataset;
}

}  // namespace

bool is_zip(const std::string& path) {
  return extension_of(path) == "zip";
}

// Drivers also claim .txt, .xml and the like, which in a download are documentation.
bool has_vector_extension(const std::string& path) {
  static const std::set<std::string> kExtensions = {
      "arrow", "csv",     "dbf",      "dgn",      "dxf", "feather",  "fgb",
      "gdb",   "geojson", "geojsonl", "geojsons", "gml", "gpkg",     "gpx",
      "json",  "kml",     "kmz",      "mif",      "osm", "parquet",  "pbf",
      "shp",   "shz",     "spt",      "sqlite",   "tab", "topojson", "zip"};
  return kExtensions.contains(extension_of(path));
}

std::vector<std::string> expand_folder(const std::string& path) {
  VSIStatBufL status;
  if (is_zip(path) || extension_of(path) == "gdb" || VSIStatL(path.c_str(), &status) != 0 ||
      !VSI_ISDIR(status.st_mode))
    return {path};
  std::vector<std::string> found = data_sets_under(
      path.size() > 1 && path.ends_with('/') ? path.substr(0, path.size() - 1) : path);
  // Some formats are folders with files of their own kinds.
  if (found.empty()) return {path};
  return found;
}

std::vector<std::string> expand_zip(const std::string& path) {
  if (!is_zip(path)) return {path};
  const std::string archive = path.starts_with("/vsizip/") ? path : "/vsizip/" + path;
  const ErrorTrap trap;
  std::vector<std::string> found =
      data_sets_in_zip(archive.ends_with('/') ? archive.substr(0, archive.size() - 1) : archive, 0);
  if (!found.empty()) return found;
  throw IoError(path,
                exists(archive.substr(8))
                    ? ": the archive is damaged or holds no vector data. Check it with unzip -t"
                    : ": no such file");
}

GDALDatasetUniquePtr open_vector(const std::string& path, const OpenOptions& options,
                                 LayerOrder order) {
  CPLStringList settings = to_string_list(options.settings);
  if (auto triple = driver::open_directly(path, settings.List(), options.mapping))
    return GDALDatasetUniquePtr(triple.release());
  // With an "@", the drivers that do not know an option pass it over in silence.
  settings.SetNameValue(kGmlReadMode, nullptr);
  settings.AddNameValue(cat('@', kGmlReadMode).c_str(),
                        order == LayerOrder::together ? kGmlInterleaved : "STANDARD");
  GDALDatasetUniquePtr dataset = open_with_gdal(path, options.drivers, settings);
  if (!is_of_driver(*dataset, {"CSV"})) return dataset;
  if (settings.FindName("SEPARATOR") < 0) check_csv(path);
  constexpr const char* kEmptyIsNull = "EMPTY_STRING_AS_NULL";
  if (settings.FindName(kEmptyIsNull) >= 0) return dataset;
  for (OGRLayer* layer : dataset->GetLayers()) {
    if (PointColumns::of(*layer, path))
      return open_with_gdal(path, {"CSV"}, settings.AddNameValue(kEmptyIsNull, "YES"));
  }
  return dataset;
}

Crs crs_of(OGRLayer& layer, const std::string& subject) {
  ErrorTrap trap;
  Crs crs = copy_crs(layer.GetSpatialRef());
  trap.forgive(subject + ": its CRS");
  return crs;
}

std::unique_ptr<CPLConfigOptionSetter> mend_conditions(GDALDataset& dataset) {
  if (!is_of_driver(dataset, {"Parquet"}) || dataset.GetLayerCount() == 0) return nullptr;
  const char* geo = dataset.GetLayer(0)->GetMetadataItem("geo", "_PARQUET_METADATA_");
  if (geo == nullptr || std::strstr(geo, "\"WKB\"") != nullptr) return nullptr;
  return std::make_unique<CPLConfigOptionSetter>("OGR_PARQUET_OPTIMIZED_ATTRIBUTE_FILTER", "NO",
                                                 false);
}

void prepare_layer(GDALDataset& dataset, OGRLayer& layer, const std::string& where,
                   const std::vector<int>& wanted) {
  layer.SetAttributeFilter(nullptr);  // An earlier one may name a field that is now ignored.
  const OGRFeatureDefn& definition = *layer.GetLayerDefn();
  const std::string condition = lower_case(where);
  std::vector<const char*> ignored;
  for (int i = 0; i < definition.GetFieldCount(); ++i) {
    const char* name = definition.GetFieldDefn(i)->GetNameRef();
    // A name with a quote in it is spelled differently in SQL.
    const bool may_be_named =
        !where.empty() && (condition.find(lower_case(name)) != std::string::npos ||
                           std::strpbrk(name, "\"'\\") != nullptr);
    // OGR ignores fields by name, whatever its case.
    if (std::ranges::count(wanted, i) == 0 && !may_be_named && definition.GetFieldIndex(name) == i)
      ignored.push_back(name);
  }
  ignored.push_back(nullptr);
  // CSV's driver parses every cell anyway, and says nothing of a bad one in an ignored column.
  if (layer.TestCapability(OLCIgnoreFields) != 0 && !is_of_driver(dataset, {"CSV"}))
    layer.SetIgnoredFields(ignored.data());
  const ErrorTrap trap;
  if (!where.empty() && is_of_driver(dataset, {"GPKG", "SQLite"})) compile_in_sqlite(layer, where);
  const OGRErr status = layer.SetAttributeFilter(where.empty() ? nullptr : where.c_str());
  const char* hint = is_of_driver(dataset, {"CSV"})
                         ? " (a CSV's columns are text without -oo AUTODETECT_TYPE=YES)"
                         : "";
  trap.check<UsageError>(cat(dataset.GetDescription(), ", layer ", layer.GetName(),
                             ": cannot use -where \"", where, '"', hint),
                         status == OGRERR_NONE);
  layer.ResetReading();
}

}  // namespace spt
