#include "lib/change/grid_check.h"

#include <cmath>
#include <filesystem>

#include "lib/gdal/guard.h"

namespace spt {
namespace {

std::string shell_word(const std::string& text) {
  const bool is_plain = std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+.,:/=@").find(c) != std::string::npos;
  });
  if (is_plain) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + '\'';
}

// The shortest text that reads back exactly and has no exponent.
std::string plain_number(double value) {
  std::array<char, 400> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed).ptr};
}

std::string crs_word(const OGRSpatialReference& crs) {
  const char* authority = crs.GetAuthorityName(nullptr);
  const char* code = crs.GetAuthorityCode(nullptr);
  if (authority != nullptr && code != nullptr) return shell_word(cat(authority, ':', code));
  char* wkt = nullptr;
  const char* const options[] = {"FORMAT=WKT2_2019", "MULTILINE=NO", nullptr};
  crs.exportToWkt(&wkt, options);
  const std::unique_ptr<char, decltype(&VSIFree)> owner(wkt, VSIFree);
  return shell_word(wkt != nullptr ? wkt : "");
}

// What the second image does not cover must come out as nodata or transparent, and not as zeros.
std::string mending_command(const Image& before, const Image& after, const Georeference& grid) {
  const std::string aligned =
      shell_word(std::filesystem::path(after.name()).stem().string() + "_aligned.tif");
  const std::string files = cat(shell_word(after.name()), ' ', aligned);
  const Affine& t = grid.from_pixel;
  if (t.xy != 0 || t.yx != 0 || t.xx < 0 || t.yy > 0) {  // -te cannot describe it.
    return cat("gdal_create -if ", shell_word(before.name()), " -bands ", after.bands().size(),
               " -ot Float32 -a_nodata nan -burn nan ", aligned, " && gdalwarp ", files);
  }
  const Point end = t({static_cast<double>(grid.width), static_cast<double>(grid.height)});
  const bool has_nodata = after.dataset().GetRasterBand(1)->GetMaskFlags() == GMF_NODATA;
  return cat("gdalwarp ", grid.crs ? cat("-t_srs ", crs_word(*grid.crs), ' ') : "", "-te ",
             plain_number(t.x0), ' ', plain_number(end.y), ' ', plain_number(end.x), ' ',
             plain_number(t.y0), " -ts ", grid.width, ' ', grid.height,
             has_nodata ? " " : " -dstalpha ", files);
}

}  // namespace

void require_one_grid(const Image& before, const Image& after) {
  const Georeference first = Georeference::of(before.dataset());
  const std::string difference = grid_difference(before.dataset(), after.dataset());
  const bool first_is_placed = is_placed(before.dataset());
  if (difference.empty()) {
    if (first_is_placed != is_placed(after.dataset())) {
      warn((first_is_placed ? after : before).name(),
           " has no geotransform, and is taken to lie on the other's grid");
    } else if (!first.crs != (after.dataset().GetSpatialRef() == nullptr)) {
      warn((first.crs ? after : before).name(), " has no CRS, and is given the other's");
    }
    return;
  }
  const std::string problem =
      cat(before.name(), " and ", after.name(), " are not on one grid: ", difference);
  for (const Image* image : {&before, &after}) {
    if (is_placed(image->dataset())) continue;
    throw UsageError(problem, ". ", image->name(), " has no geotransform. Give it one with ",
                     "gdal_translate -a_ullr, or rectify it with gdalwarp");
  }
  if (EQUAL(after.dataset().GetDriverName(), "MEM")) {
    throw UsageError(
        problem,
        ". Warp the second onto the grid of the first, as rioxarray's reproject_match does");
  }
  throw UsageError(problem, ". Put the second on the grid of the first with:\n  ",
                   mending_command(before, after, first));
}

}  // namespace spt
