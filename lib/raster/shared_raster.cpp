#include "lib/raster/shared_raster.h"

#include "core/common/error.h"
#include "lib/gdal/own_thread.h"
#include "lib/raster/input.h"

namespace spt {

SharedRaster::SharedRaster(const DatasetRef& source, std::mutex& caller_turn)
    : name_(source.name),
      caller_turn_(source.dataset != nullptr ? &caller_turn : nullptr),
      dataset_(source.dataset != nullptr ? source.borrow() : open_raster(name_, false)) {}

std::shared_ptr<GDALDataset> SharedRaster::borrow() const {
  if (!is_callers()) return handles_.borrow();
  return {std::make_shared<std::unique_lock<std::mutex>>(*caller_turn_), dataset_.get()};
}

std::shared_ptr<GDALDataset> SharedRaster::open_again() const {
  // A warped VRT holds a coordinate transformation, and the handle will outlive this thread.
  std::shared_ptr<GDALDataset> handle =
      make_on_own_thread([&] { return std::shared_ptr<GDALDataset>(open_raster(name_, false)); });
  if (handle->GetRasterCount() != band_count_)
    throw IoError(name_, " was replaced while it was being read. Try again");
  return handle;
}

bool has_own_mask(GDALRasterBand& band) {
  const int mask = band.GetMaskFlags();
  return mask != GMF_ALL_VALID && mask != GMF_NODATA && (mask & GMF_ALPHA) == 0;
}

}  // namespace spt
