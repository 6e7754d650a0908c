// An input raster that any number of threads read at once.
#pragma once

#include <mutex>

#include "lib/gdal/datasets.h"
#include "lib/gdal/pool.h"

namespace spt {

class SharedRaster {
 public:
  /// Opens it unless it is the caller's data set. `caller_turn` guards all of those.
  SharedRaster(const DatasetRef& source, std::mutex& caller_turn);
  SharedRaster(const SharedRaster&) = delete;
  SharedRaster& operator=(const SharedRaster&) = delete;

  const std::string& name() const { return name_; }
  bool is_callers() const { return caller_turn_ != nullptr; }
  /// Gives the raster's description. It must not be used while a handle is borrowed.
  GDALDataset& dataset() const { return *dataset_; }
  /// A handle that this thread has to itself for as long as it keeps it.
  std::shared_ptr<GDALDataset> borrow() const;

 private:
  std::shared_ptr<GDALDataset> open_again() const;

  std::string name_;
  std::mutex* caller_turn_;
  std::shared_ptr<GDALDataset> dataset_;
  int band_count_ = dataset_->GetRasterCount();
  Pool<GDALDataset> handles_{[this] { return open_again(); }, {dataset_}};
};

/// Whether the band's mask says more than its nodata value and the raster's alpha bands do.
bool has_own_mask(GDALRasterBand& band);

}  // namespace spt
