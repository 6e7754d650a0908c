#include "lib/fill/surface_writer.h"

#include <cfloat>

#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/raster/types.h"

namespace spt::apps {
namespace {

// GDAL takes a real value for nodata if it is within half this share of it.
constexpr double kNodataMargin = 1e-6;

bool is_real(GDALDataType type) {
  return GDALDataTypeIsFloating(type) != 0;
}

GDALDataType surface_type(const BurnOptions& options, const SurfaceSpec& surface) {
  const GDALDataType type =
      options.type.empty() ? surface.default_type : parse_data_type(options.type);
  if (GDALDataTypeIsComplex(type) != 0)
    throw UsageError("-ot ", options.type, ": a surface has no complex values. Use Float32");
  return type;
}

std::optional<double> surface_nodata(const BurnOptions& options, const SurfaceSpec& surface,
                                     GDALDataType type) {
  if (options.nodata) {
    const double given = parse_number(*options.nodata).value();
    const double stored = stored_as(type, given);
    if (is_real(type) ? std::isfinite(stored) == std::isfinite(given) : stored == given)
      return stored;
    throw UsageError("-a_nodata ", given, " is no value of ", GDALGetDataTypeName(type),
                     ". Change it, or -ot");
  }
  if (const auto& own = surface.source_nodata;
      own && (std::isnan(*own) ? is_real(type) : stored_as(type, *own) == *own))
    return own;
  if (!surface.has_unfilled_cells) return std::nullopt;
  if (is_real(type)) return kNaN;
  throw UsageError(options.source, ": some cells stay unfilled, and -ot ", options.type,
                   " needs a value for them. Give one with -a_nodata");
}

Range range_of(GDALDataType type) {
  if (!is_real(type)) return {stored_as(type, -DBL_MAX), stored_as(type, DBL_MAX)};
  const int bytes = GDALGetDataTypeSizeBytes(type);
  const double largest = bytes == 2 ? 65504 : bytes == 4 ? FLT_MAX : DBL_MAX;
  return {-largest, largest};
}

RasterSpec raster_of(const BurnOptions& options, const SurfaceSpec& surface, GDALDataType type,
                     std::optional<double> nodata, unsigned threads) {
  RasterSpec spec;
  spec.path = options.output;
  spec.driver = &find_raster_driver(options.format, options.output);
  if (options.type.empty() && !can_hold(*spec.driver, type)) {
    throw UsageError(options.output, ": the format ", spec.driver->GetDescription(),
                     " cannot hold ", GDALGetDataTypeName(type),
                     ". Write a GeoTIFF, or choose a type with -ot");
  }
  spec.creation_options = options.creation_options;
  spec.tidy_defaults = true;
  spec.place = surface.place;
  spec.type = type;
  spec.band_names.resize(surface.bands);
  if (nodata) spec.nodata = cat(*nodata);
  spec.threads = threads;
  return spec;
}

}  // namespace

void check_fill_output(const BurnOptions& options, const std::vector<std::string>& inputs) {
  const std::string& path = options.output;
  if (path.empty()) return;
  refuse_output_among(inputs, path);
  if (!options.overwrite) refuse_existing_output(path);
  find_raster_driver(options.format, path);
}

void warn_of_overshoot(const std::string& subject, const Range& surface, const Range& data,
                       std::string_view advice) {
  if (!(data.size() > 0) || data.padded(data.size() / 2).holds(surface)) return;
  const auto shown = [](double value) { return cat(static_cast<float>(value)); };
  driver::warn(subject, ": the surface runs from ", shown(surface.min), " to ", shown(surface.max),
               ", far beyond the data's ", shown(data.min), " to ", shown(data.max), ". ", advice);
}

SurfaceWriter::SurfaceWriter(const BurnOptions& options, const SurfaceSpec& surface,
                             unsigned threads)
    : type_(surface_type(options, surface)),
      nodata_(surface_nodata(options, surface, type_)),
      valid_(range_of(type_)),
      can_lose_values_(!options.type.empty() || options.nodata),
      output_(raster_of(options, surface, type_, nodata_, threads)) {}

void SurfaceWriter::count_losses(std::span<const double> values) {
  if (!can_lose_values_) return;
  const bool rounds = !is_real(type_);
  const double avoided = nodata();
  const double margin = rounds ? 0 : std::abs(avoided) * kNodataMargin / 2;
  for (const double exact : values) {
    const double value = rounds ? std::round(exact) : exact;
    const double stored = std::clamp(value, valid_.min, valid_.max);
    out_of_range_ += value < valid_.min || value > valid_.max ? 1 : 0;
    taken_for_nodata_ += std::isfinite(avoided) && std::abs(stored - avoided) <= margin ? 1 : 0;
  }
}

void SurfaceWriter::warn_of_losses() const {
  if (out_of_range_ > 0) {
    driver::warn(output_.name(), ": ", GDALGetDataTypeName(type_), " cannot hold the value of ",
                 counted(out_of_range_, "cell"), ", which got its nearest. Choose a wider -ot");
  }
  if (taken_for_nodata_ > 0) {
    driver::warn(output_.name(), ": the nodata value, ", nodata(), ", is also that of ",
                 counted(taken_for_nodata_, "known cell"),
                 ". Choose another with -a_nodata, or if it marks holes, give -srcnodata");
  }
}

void SurfaceWriter::keep_valid(std::span<double> values) {
  const int bytes = GDALGetDataTypeSizeBytes(type_);
  const Range valid = valid_;
  const Range rounded_into = valid.padded(0.5);
  std::uint64_t out_of_range = 0;
  const double avoided = nodata();
  const double margin = !std::isfinite(avoided) ? 0
                        : !is_real(type_)       ? 1
                        : bytes == 2            ? std::max(std::abs(avoided) / 512, 0x1p-14)
                                     : std::max(std::abs(avoided) * kNodataMargin, 1.0 * FLT_MIN);
  for (double& value : values) {
    out_of_range += value < rounded_into.min || value > rounded_into.max ? 1 : 0;
    value = std::clamp(value, valid.min, valid.max);
    if (!(std::abs(value - avoided) < margin)) continue;
    const bool goes_down = value < avoided || avoided + margin > valid.max;
    value = goes_down && avoided - margin >= valid.min ? avoided - margin : avoided + margin;
  }
  out_of_range_ += out_of_range;
}

GDALDatasetUniquePtr SurfaceWriter::write(const Cells& cells, const Progress& progress) {
  GDALDataset& raster = dataset();
  const int width = raster.GetRasterXSize();
  const double share = output_.needs_copy() ? 0.5 : 0.9;
  for_each_strip(*raster.GetRasterBand(1), [&](const Strip& strip) {
    progress(share * strip.top / raster.GetRasterYSize());
    for (GDALRasterBand* band : raster.GetBands()) {
      double* values = cells(static_cast<std::size_t>(band->GetBand() - 1), strip);
      const ErrorTrap trap;
      const CPLErr status = band->RasterIO(GF_Write, 0, strip.top, width, strip.rows(), values,
                                           width, strip.rows(), GDT_Float64, 0, 0, nullptr);
      trap.check(output_.name() + ": cannot write", status == CE_None);
    }
    if (!strip.ends_blocks) return;
    const ErrorTrap trap;
    for (GDALRasterBand* band : raster.GetBands())
      trap.check(output_.name() + ": cannot write", band->FlushCache(false) == CE_None);
  });
  warn_of_losses();
  return output_.finish(part_of(progress, share, 1));
}

}  // namespace spt::apps
