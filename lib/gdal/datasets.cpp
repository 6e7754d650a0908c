#include "lib/gdal/datasets.h"

#include <cstring>
#include <filesystem>

#include "lib/gdal/error_trap.h"

namespace spt {

bool is_of_driver(GDALDataset& dataset, std::initializer_list<std::string_view> names) {
  return dataset.GetDriver() != nullptr && std::ranges::count(names, dataset.GetDriverName()) > 0;
}

bool exists(const std::string& path) {
  VSIStatBufL status;
  return VSIStatExL(path.c_str(), &status, VSI_STAT_EXISTS_FLAG) == 0;
}

bool same_file(const std::string& a, const std::string& b) {
  const auto outside_archive = [](const std::string& path) {
    constexpr std::string_view kPrefix = "/vsizip/";
    const std::size_t end = lower_case(path).find(".zip");
    if (!path.starts_with(kPrefix) || end == std::string::npos) return path;
    return path.substr(0, end + std::strlen(".zip")).substr(kPrefix.size());
  };
  std::error_code missing;
  return a == b || std::filesystem::equivalent(outside_archive(a), outside_archive(b), missing);
}

bool opens_as(const std::string& path, unsigned kind) {
  const ErrorTrap quiet;
  return GDALDatasetUniquePtr(GDALDataset::Open(path.c_str(), kind)) != nullptr;
}

void add_files_of(GDALDataset& dataset, std::vector<std::string>& files) {
  const CPLStringList list(dataset.GetFileList());
  files.insert(files.end(), list.List(), list.List() + list.size());
}

CPLStringList to_string_list(const std::vector<std::string>& items) {
  CPLStringList list;
  for (const std::string& item : items) list.AddString(item.c_str());
  return list;
}

}  // namespace spt
