// The driver's metadata and entry points.
#include "driver/registration.h"

#include "driver/dataset.h"
#include "driver/layer_options.h"
#include "driver/vsi_storage.h"
#include "lib/gdal/guard.h"

namespace spt::driver {
namespace {

constexpr const char* kOpenOptionsXml = R"(<OpenOptionList>
<Option name="VERIFY" type="string-select" default="YES"
  description="YES checks each block that is read against its checksum; FULL checks the whole set on opening">
  <Value>YES</Value><Value>NO</Value><Value>FULL</Value></Option>
<Option name="MMAP" type="string-select" default="AUTO"
  description="Whether points are memory-mapped. AUTO maps them except on network file systems">
  <Value>AUTO</Value><Value>YES</Value><Value>NO</Value></Option>
</OpenOptionList>)";

// The .spt that a name stands for: itself, or the only one at the top of a zip archive.
std::string spt_path_of(GDALOpenInfo& info) {
  const std::string path = info.pszFilename;
  // The extension is enough, so that a damaged file gets our explanation and not GDAL's shrug.
  if (info.fpL != nullptr) return format::has_spt_extension(path) ? path : "";
  if (info.bIsDirectory == 0 || !path.starts_with("/vsizip/")) return "";
  std::vector<std::string> names = storage_for(path)->list(path);
  std::erase_if(names, [](const std::string& name) { return !format::has_spt_extension(name); });
  return names.size() == 1 ? cat(path, path.ends_with('/') ? "" : "/", names[0]) : "";
}

// GDAL checks the options of what it opens itself, but 3.6 does not export that function.
void warn_unless_listed(const std::string& option) {
  const std::string key = option.substr(0, option.find('='));
  const std::string value = option.substr(std::min(key.size() + 1, option.size()));
  const std::string list = lower_case(kOpenOptionsXml);
  const std::size_t entry = list.find(cat("name=\"", lower_case(key), '"'));
  if (entry == std::string::npos) {
    if (!key.starts_with('@')) warn("driver SPT does not support open option ", key);
  } else if (list.find(cat('>', lower_case(value), "</value>"), entry) >
             list.find("</option>", entry)) {
    warn("'", value, "' is an unexpected value for the open option ", key, " of driver SPT");
  }
}

int identify(GDALOpenInfo* info) {
  return guarded(FALSE, [&] { return spt_path_of(*info).empty() ? FALSE : TRUE; });
}

GDALDataset* open(GDALOpenInfo* info) {
  return guarded<GDALDataset*>(nullptr, [&]() -> GDALDataset* {
    const std::string path = spt_path_of(*info);
    if (path.empty()) return nullptr;
    return SptDataset::open(path, info->eAccess == GA_Update, info->papszOpenOptions).release();
  });
}

GDALDataset* create(const char* path, int /*width*/, int /*height*/, int bands,
                    GDALDataType /*type*/, CreateOptions /*options*/) {
  return guarded<GDALDataset*>(nullptr, [&] {
    if (bands != 0) throw UsageError(path, ": SPT holds vector data only");
    return SptDataset::create(path).release();
  });
}

CPLErr remove(const char* path) {
  return guarded(CE_Failure, [&] {
    format::delete_set(*storage_for(path), path);
    return CE_None;
  });
}

CPLErr rename(const char* to, const char* from) {
  return guarded(CE_Failure, [&] {
    format::rename_set(*storage_for(from), from, to);
    return CE_None;
  });
}

// GDAL's own copy opens only rasters in 3.6, and replaces whatever has a member's name.
CPLErr copy(const char* to, const char* from) {
  return guarded(CE_Failure, [&] {
    const format::OpenMembers source =
        format::open_members(*storage_for(from), from, format::Access::read);
    for (const format::Member member : format::kMembers) {
      const std::string name = format::plain_name(to, member);
      if (storage_for(to)->open(name, format::Access::read)) {
        throw IoError(name, ": the file exists. Delete it, or choose another name");
      }
    }
    // The .spt goes first, so the others hold all that it names even if a writer is appending.
    for (const format::Member member : format::kMembers) {
      const std::string name = format::plain_name(to, member);
      if (CPLCopyFile(name.c_str(), source.file(member).path().c_str()) == 0) continue;
      for (const format::Member made : format::kMembers) {
        VSIUnlink(format::plain_name(to, made).c_str());
      }
      throw IoError(name, ": cannot write the copy");
    }
    return CE_None;
  });
}

}  // namespace

SptDataset* as_own(GDALDataset& dataset) {
  // dynamic_cast compares names, and so would accept the other copy's class.
  return &typeid(dataset) == &typeid(SptDataset) ? static_cast<SptDataset*>(&dataset) : nullptr;
}

std::unique_ptr<GDALDataset> open_directly(const std::string& path, CSLConstList options,
                                           format::Mapping mapping) {
  const bool may_be_triple = format::has_spt_extension(path) || path.starts_with("/vsizip/");
  if (!may_be_triple || GDALGetDriverByName(kDriverName) == nullptr) return nullptr;
  GDALOpenInfo info(path.c_str(), GDAL_OF_VECTOR);
  const std::string spt_path = spt_path_of(info);
  if (spt_path.empty()) return nullptr;
  for (int i = 0; i < CSLCount(options); ++i) warn_unless_listed(options[i]);
  return SptDataset::open(spt_path, false, options, mapping);
}

void register_driver() {
  if (GDALGetDriverByName(kDriverName) != nullptr) return;
  auto driver = std::make_unique<GDALDriver>();
  driver->SetDescription(kDriverName);
  // Spelled out, because older GDAL versions have no macro for some of these keys.
  const std::initializer_list<std::pair<const char*, const char*>> items = {
      {"DMD_LONGNAME", "SPT merged vector data (spt/prt/pnt)"},
      {"DMD_EXTENSION", "spt"},
      {"DMD_EXTENSIONS", "spt"},
      {"DMD_HELPTOPIC", "gdal-spt/driver.md"},
      {"DMD_SUPPORTED_SQL_DIALECTS", "OGRSQL SQLITE"},
      {"DMD_CREATIONOPTIONLIST", "<CreationOptionList/>"},
      {"DS_LAYER_CREATIONOPTIONLIST", kLayerOptionsXml},
      {"DMD_OPENOPTIONLIST", kOpenOptionsXml},
      {"DMD_CREATIONFIELDDATATYPES",
       "Integer Integer64 Real String Date Time DateTime Binary IntegerList Integer64List RealList "
       "StringList"},
      {"DMD_CREATIONFIELDDATASUBTYPES", "Boolean Int16 Float32 JSON UUID"},
      {"DMD_CREATION_FIELD_DEFN_FLAGS",
       "WidthPrecision Nullable Unique Default AlternativeName Comment"},
      // As in a shapefile. Otherwise ogr2ogr changes a shapefile's widths on the way in and out.
      {"DMD_NUMERIC_FIELD_WIDTH_INCLUDES_DECIMAL_SEPARATOR", "YES"},
      {"DMD_NUMERIC_FIELD_WIDTH_INCLUDES_SIGN", "YES"},
      {"SPT_VERSION", SPT_VERSION},
  };
  for (const auto& [key, value] : items) driver->SetMetadataItem(key, value);
  for (const char* capability :
       {"VECTOR", "VIRTUALIO", "CREATE_LAYER", "DELETE_LAYER", "CREATE_FIELD", "APPEND",
        "MULTIPLE_VECTOR_LAYERS", "Z_GEOMETRIES", "MEASURED_GEOMETRIES", "CURVE_GEOMETRIES",
        "NOTNULL_FIELDS", "NOTNULL_GEOMFIELDS", "UNIQUE_FIELDS", "DEFAULT_FIELDS",
        "COORDINATE_EPOCH"}) {
    driver->SetMetadataItem(cat("DCAP_", capability).c_str(), "YES");
  }
  driver->pfnIdentify = identify;
  driver->pfnOpen = open;
  driver->pfnCreate = create;
  driver->pfnDelete = remove;
  driver->pfnRename = rename;
  driver->pfnCopyFiles = copy;
  GetGDALDriverManager()->RegisterDriver(driver.release());
}

}  // namespace spt::driver
