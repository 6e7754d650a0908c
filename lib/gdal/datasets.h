// Data sets and files of any kind, as users and callers name them.
#pragma once

#include <gdal_priv.h>

#include <string>
#include <vector>

namespace spt {

struct DatasetRef {
  std::string name;
  /// Set if the caller has opened it, and keeps it. The name is then only for messages.
  GDALDataset* dataset = nullptr;

  /// The caller's data set, through a pointer that leaves it open. Null if there is none.
  std::shared_ptr<GDALDataset> borrow() const {
    return {dataset, [](GDALDataset*) {}};
  }
};

bool is_of_driver(GDALDataset& dataset, std::initializer_list<std::string_view> names);

bool exists(const std::string& path);

/// Whether two paths lead to the same existing file.
bool same_file(const std::string& a, const std::string& b);

/// Whether GDAL can open it as `kind`, which is GDAL_OF_RASTER or GDAL_OF_VECTOR. Says nothing.
bool opens_as(const std::string& path, unsigned kind);

/// Appends the files that make up a data set.
void add_files_of(GDALDataset& dataset, std::vector<std::string>& files);

CPLStringList to_string_list(const std::vector<std::string>& items);

}  // namespace spt
