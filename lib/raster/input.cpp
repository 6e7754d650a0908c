#include "lib/raster/input.h"

#include <cmath>

#include "lib/raster/output.h"

namespace spt::apps {
namespace {

constexpr double kPixelTolerance = 1e-3;

double pixels_apart(const Georeference& a, const Georeference& b) {
  const burn::Affine to_pixel = a.to_pixel();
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

std::vector<int> alpha_bands_of(GDALDataset& dataset) {
  std::vector<int> numbers;
  for (GDALRasterBand* band : dataset.GetBands()) {
    if (band->GetColorInterpretation() == GCI_AlphaBand) numbers.push_back(band->GetBand());
  }
  return numbers;
}

bool is_placed(GDALDataset& dataset) {
  std::array<double, 6> transform{};
  return GDALGetGeoTransform(&dataset, transform.data()) == CE_None &&
         transform != std::array<double, 6>{0, 1, 0, 0, 0, 1};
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

}  // namespace spt::apps
