#include "lib/raster/tile_options.h"

#include <climits>

#include "lib/raster/output.h"
#include "lib/raster/types.h"

namespace spt {
namespace {

// Each thread holds a few tiles whole.
constexpr double kMostTileBytes = 64 << 20;

using OptionWords = std::initializer_list<std::string_view>;

bool is_among(std::string_view word, OptionWords words) {
  return std::ranges::any_of(words, [&](std::string_view other) { return same_name(word, other); });
}

// GDAL is left to complain about options that it does not know.
bool has_only(const CPLStringList& options, OptionWords keys, GDALDriver& driver) {
  for (int i = 0; i < options.size(); ++i) {
    const std::string_view option = options[i];
    if (!is_among(option.substr(0, option.find('=')), keys)) return false;
  }
  const CPLErrorStateBackuper last_error;
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  return GDALValidateCreationOptions(&driver, options.List()) != 0;
}

// Zero unless the option is a whole number from 1 to `most`.
int option_count(const CPLStringList& options, const char* key, int fallback, int most) {
  const char* text = options.FetchNameValue(key);
  const double number = text == nullptr ? fallback : parse_number(text).value_or(0);
  return number >= 1 && number <= most && number == std::floor(number) ? static_cast<int>(number)
                                                                       : 0;
}

}  // namespace

std::optional<TileOptions> geotiff_tile_options(const RasterSpec& spec,
                                                const CPLStringList& options) {
  if (!CPLTestBool(CPLGetConfigOption("SPT_TILE_WRITER", "YES")) ||
      CPLGetConfigOption("GDAL_TIFF_ENDIANNESS", nullptr) != nullptr ||
      !has_only(options,
                {"TILED", "BLOCKXSIZE", "BLOCKYSIZE", "COMPRESS", "ZLEVEL", "INTERLEAVE", "BIGTIFF",
                 "SPARSE_OK", "NUM_THREADS", "PHOTOMETRIC", "ALPHA", "TFW", "GEOTIFF_VERSION",
                 "GEOTIFF_KEYS_FLAVOR"},
                find_raster_driver("GTiff", "")) ||
      options.FetchBoolean("TILED", FALSE) == 0 ||
      !same_name(options.FetchNameValueDef("COMPRESS", ""), "DEFLATE") ||
      !is_among(options.FetchNameValueDef("PHOTOMETRIC", "RGB"), {"MINISBLACK", "RGB"}))
    return std::nullopt;

  const auto bands = static_cast<int>(spec.band_names.size());
  const bool by_band = same_name(options.FetchNameValueDef("INTERLEAVE", "PIXEL"), "BAND");
  const TileGrid grid = {spec.place.width,
                         spec.place.height,
                         option_count(options, "BLOCKXSIZE", 256, INT_MAX),
                         option_count(options, "BLOCKYSIZE", 256, INT_MAX),
                         by_band ? bands : 1,
                         by_band ? 1 : bands,
                         spec.type};
  const int level = option_count(options, "ZLEVEL", 6, 9);
  const double tile_bytes = static_cast<double>(grid.row_bytes()) * grid.tile_height;
  if (level == 0 || tile_bytes == 0 || tile_bytes > kMostTileBytes || grid.tile_width % 16 != 0 ||
      grid.tile_height % 16 != 0)
    return std::nullopt;

  const unsigned threads = option_count(options, "NUM_THREADS", 0, kMaxThreads);
  TileOptions tiles = {grid, level, options.FetchBoolean("SPARSE_OK", FALSE) != 0,
                       threads > 0 ? threads : spec.threads};
  tiles.header_options = options;
  tiles.header_options.SetNameValue("SPARSE_OK", "YES").SetNameValue("NUM_THREADS", nullptr);
  return tiles;
}

std::optional<TileOptions> cog_tile_options(const RasterSpec& spec, const CPLStringList& options) {
  const char* interleave = options.FetchNameValueDef("INTERLEAVE", "PIXEL");
  const char* overviews = options.FetchNameValueDef("OVERVIEWS", "AUTO");
  if (!has_only(
          options,
          {"BLOCKSIZE", "COMPRESS", "LEVEL", "INTERLEAVE", "BIGTIFF", "SPARSE_OK", "NUM_THREADS",
           "GEOTIFF_VERSION", "OVERVIEWS", "RESAMPLING", "OVERVIEW_RESAMPLING"},
          *spec.driver) ||
      !is_among(interleave, {"PIXEL", "BAND"}) ||
      !is_among(overviews, {"AUTO", "IGNORE_EXISTING", "NONE"}))
    return std::nullopt;

  CPLStringList plain;
  plain.SetNameValue("TILED", "YES").SetNameValue("INTERLEAVE", interleave);
  plain.SetNameValue("ZLEVEL", options.FetchNameValue("LEVEL"));
  for (const char* key : {"BLOCKXSIZE", "BLOCKYSIZE"})
    plain.SetNameValue(key, options.FetchNameValueDef("BLOCKSIZE", "512"));
  for (const char* key : {"COMPRESS", "BIGTIFF", "SPARSE_OK", "NUM_THREADS", "GEOTIFF_VERSION"})
    plain.SetNameValue(key, options.FetchNameValue(key));
  if (spec.has_named_bands()) plain.SetNameValue("PHOTOMETRIC", "MINISBLACK");
  std::optional<TileOptions> tiles = geotiff_tile_options(spec, plain);
  if (!tiles) return std::nullopt;
  tiles->is_cog = true;
  if (same_name(overviews, "NONE")) return tiles;

  for (TileGrid grid = tiles->grid; grid.across() > 1 || grid.down() > 1; grid = grid.halved()) {
    if (grid.width == 1 || grid.height == 1) return std::nullopt;  // It cannot be halved.
    ++tiles->overviews;
  }
  if (tiles->overviews == 0) return tiles;
  if (working_type(spec.type) != spec.type) return std::nullopt;
  const char* resampling = options.FetchNameValueDef(
      "OVERVIEW_RESAMPLING", options.FetchNameValueDef("RESAMPLING", "CUBIC"));
  if (same_name(resampling, "NEAREST")) return tiles;
  // GDAL takes the last of four unnamed Byte bands for transparency, and averages by it.
  const bool has_alpha =
      spec.type == GDT_Byte && spec.band_names.size() == 4 && !spec.has_named_bands();
  if (!same_name(resampling, "AVERAGE") || has_alpha ||
      CPLTestBool(CPLGetConfigOption("GDAL_OVR_PROPAGATE_NODATA", "NO")))
    return std::nullopt;
  tiles->resampling = Resampling::average;
  return tiles;
}

}  // namespace spt
