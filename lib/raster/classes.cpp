#include "lib/raster/classes.h"

#include <array>
#include <numbers>

#include "lib/gdal/datasets.h"
#include "lib/gdal/error_trap.h"

namespace spt {
namespace {

// The first are Okabe and Ito's, which colour-blind readers can tell apart. Later ones step round
// the hues by the golden angle, so that neighbours in the list differ.
GDALColorEntry colour_of(std::size_t index) {
  constexpr std::array<std::array<short, 3>, 7> kFirst = {{{0, 114, 178},
                                                           {230, 159, 0},
                                                           {0, 158, 115},
                                                           {213, 94, 0},
                                                           {86, 180, 233},
                                                           {204, 121, 167},
                                                           {240, 228, 66}}};
  if (index < kFirst.size()) return {kFirst[index][0], kFirst[index][1], kFirst[index][2], 255};
  const double hue = static_cast<double>(index) * (2 - std::numbers::phi);  // In turns.
  const double lightness = 100 + 35 * static_cast<double>(index % 3);
  const auto channel = [&](double peak) {
    return static_cast<short>(lightness + 80 * std::cos(2 * std::numbers::pi * (hue - peak)));
  };
  return {channel(0), channel(1.0 / 3), channel(2.0 / 3), 255};
}

}  // namespace

void describe_classes(GDALRasterBand& band, const std::vector<std::string>& names) {
  const ErrorTrap unsupported;
  CPLStringList categories = to_string_list(names);
  categories.InsertString(0, "");
  band.SetCategoryNames(categories.List());
  if (band.GetRasterDataType() != GDT_Byte && band.GetRasterDataType() != GDT_UInt16) return;
  GDALColorTable colours;
  const GDALColorEntry none = {0, 0, 0, 0};
  colours.SetColorEntry(0, &none);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const GDALColorEntry colour = colour_of(i);
    colours.SetColorEntry(static_cast<int>(i) + 1, &colour);
  }
  band.SetColorTable(&colours);
}

}  // namespace spt
