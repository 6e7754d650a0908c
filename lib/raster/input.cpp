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

void copy_colour(GDALRasterBand& from, GDALRasterBand& to) {
  const ErrorTrap unsupported;
  const GDALColorInterp colour = from.GetColorInterpretation();
  if (colour >= GCI_RedBand && colour <= GCI_BlueBand) to.SetColorInterpretation(colour);
}

void copy_units(GDALRasterBand& from, GDALRasterBand& to) {
  const ErrorTrap unsupported;
  if (*from.GetUnitType() != '\0') to.SetUnitType(from.GetUnitType());
  if (from.GetScale() == 1 && from.GetOffset() == 0) return;
  to.SetScale(from.GetScale());
  to.SetOffset(from.GetOffset());
}

}  // namespace spt
