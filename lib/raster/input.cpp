#include "lib/raster/input.h"

#include "lib/gdal/error_trap.h"
#include "lib/gdal/watched_files.h"

namespace spt {

GDALDatasetUniquePtr open_raster(const std::string& path, bool update) {
  const ErrorTrap trap;
  const unsigned flags = GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR | (update ? GDAL_OF_UPDATE : 0);
  std::error_code not_local;
  const bool watched = update && std::filesystem::is_regular_file(path, not_local);
  GDALDatasetUniquePtr dataset(
      GDALDataset::Open((watched ? WatchedFiles::path_to(path) : path).c_str(), flags));
  if (dataset && watched) dataset->SetDescription(path.c_str());
  if (!dataset)
    trap.check(cat(path, ": cannot open it as a raster", update ? " to update" : ""), false);
  return dataset;
}

std::shared_ptr<GDALDataset> open_mask(const DatasetRef& mask, GDALDataset& source) {
  if (mask.name.empty() && mask.dataset == nullptr) return nullptr;
  std::shared_ptr<GDALDataset> dataset =
      mask.dataset != nullptr ? mask.borrow() : open_raster(mask.name, false);
  const std::string difference =
      dataset->GetRasterCount() == 0 ? "it has no bands" : grid_difference(source, *dataset);
  if (!difference.empty()) {
    throw UsageError(mask.name, ": -mask must be on the source's grid, but ", difference,
                     ". Put it there with gdalwarp");
  }
  return dataset;
}

std::vector<int> alpha_bands_of(GDALDataset& dataset) {
  std::vector<int> numbers;
  for (GDALRasterBand* band : dataset.GetBands()) {
    if (band->GetColorInterpretation() == GCI_AlphaBand) numbers.push_back(band->GetBand());
  }
  return numbers;
}

void copy_control_points(GDALDataset& from, GDALDataset& to) {
  if (from.GetGCPCount() > 0 && from.GetSpatialRef() == nullptr)
    to.SetGCPs(from.GetGCPCount(), from.GetGCPs(), from.GetGCPSpatialRef());
}

// netCDF's keys would bring back the old type's fill value.
void copy_metadata(GDALMajorObject& from, GDALMajorObject& to, const char* domain) {
  const ErrorTrap unsupported;
  CPLStringList kept;
  for (CSLConstList item = from.GetMetadata(domain); item != nullptr && *item != nullptr; ++item) {
    if (!STARTS_WITH(*item, "STATISTICS_") && !STARTS_WITH(*item, "_FillValue=") &&
        !STARTS_WITH(*item, "NODATA_VALUES="))
      kept.AddString(*item);
  }
  if (!kept.empty()) to.SetMetadata(kept.List(), domain);
}

void copy_identity(GDALRasterBand& from, GDALRasterBand& to) {
  const ErrorTrap unsupported;
  if (*from.GetDescription() != '\0') to.SetDescription(from.GetDescription());
  copy_metadata(from, to);
  copy_metadata(from, to, "IMAGERY");
  // From GDAL 3.10 on, the values after the last of YCbCr name parts of the spectrum.
  const GDALColorInterp colour = from.GetColorInterpretation();
  if ((colour >= GCI_RedBand && colour <= GCI_BlueBand) || colour > GCI_YCbCr_CrBand)
    to.SetColorInterpretation(colour);
}

void copy_units(GDALRasterBand& from, GDALRasterBand& to) {
  const ErrorTrap unsupported;
  if (*from.GetUnitType() != '\0') to.SetUnitType(from.GetUnitType());
  if (from.GetScale() == 1 && from.GetOffset() == 0) return;
  to.SetScale(from.GetScale());
  to.SetOffset(from.GetOffset());
}

}  // namespace spt
