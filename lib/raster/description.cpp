#include "lib/raster/description.h"

#include "lib/gdal/error_trap.h"

namespace spt::apps {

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

}  // namespace spt::apps
