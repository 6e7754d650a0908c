#include "lib/raster/georeference.h"

#include <bit>

#include "core/common/error.h"

namespace spt {
namespace {

using Coefficients = std::array<double, 6>;

constexpr double kPixelTolerance = 1e-3;

double pixels_apart(const Georeference& a, const Georeference& b) {
  const Affine to_pixel = a.to_pixel();
  double farthest = 0;
  for (const int x : {0, a.width}) {
    for (const int y : {0, a.height}) {
      const Point there = to_pixel(b.from_pixel({static_cast<double>(x), static_cast<double>(y)}));
      farthest = std::max(farthest, std::hypot(there.x - x, there.y - y));
    }
  }
  return farthest;
}

}  // namespace

std::optional<Affine> geotransform_of(GDALDataset& dataset) {
  Coefficients coefficients{};
  if (GDALGetGeoTransform(&dataset, coefficients.data()) != CE_None) return std::nullopt;
  return std::bit_cast<Affine>(coefficients);
}

bool is_placed(GDALDataset& dataset) {
  return geotransform_of(dataset).value_or(Affine()) != Affine();
}

Georeference Georeference::of(GDALDataset& dataset) {
  return {dataset.GetRasterXSize(), dataset.GetRasterYSize(),
          geotransform_of(dataset).value_or(Affine()), copy_crs(dataset.GetSpatialRef())};
}

void Georeference::apply_to(GDALDataset& dataset) const {
  auto coefficients = std::bit_cast<Coefficients>(from_pixel);
  GDALSetGeoTransform(&dataset, coefficients.data());
  if (crs) dataset.SetSpatialRef(crs.get());
}

Affine Georeference::to_pixel() const {
  auto forward = std::bit_cast<Coefficients>(from_pixel);
  Coefficients inverse{};
  if (GDALInvGeoTransform(forward.data(), inverse.data()) == 0)
    throw UsageError("The raster's pixels have no area. Check its geotransform");
  return std::bit_cast<Affine>(inverse);
}

Georeference Georeference::part(const Window& window) const {
  Georeference out = {window.width(), window.height(), from_pixel, crs};
  const Point corner =
      from_pixel({static_cast<double>(window.left), static_cast<double>(window.top)});
  out.from_pixel.x0 = corner.x;
  out.from_pixel.y0 = corner.y;
  return out;
}

std::string grid_difference(GDALDataset& first, GDALDataset& second) {
  const Georeference a = Georeference::of(first);
  const Georeference b = Georeference::of(second);
  if (a.crs && b.crs && !same_crs(*a.crs, *b.crs))
    return cat("their CRSs are ", describe(a.crs.get()), " and ", describe(b.crs.get()));
  if (a.width != b.width || a.height != b.height)
    return cat("they have ", a.width, " x ", a.height, " and ", b.width, " x ", b.height,
               " pixels");
  const double apart = is_placed(first) && is_placed(second) ? pixels_apart(a, b) : 0;
  if (apart <= kPixelTolerance) return "";
  return cat("their corners are up to ", std::round(apart * 1000) / 1000, " pixels apart");
}

}  // namespace spt
