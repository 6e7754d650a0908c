#include "lib/fill/surface_writer.h"

#include <cfloat>

#include "lib/gdal/guard.h"
#include "lib/raster/types.h"

namespace spt {
namespace {

constexpr double kLargestHalf = 65504;  // The greatest finite Float16.

// GDAL takes a real value for nodata if it is within half this share of it.
constexpr double kNodataMargin = 1e-6;

bool is_real(GDALDataType type) {
  return GDALDataTypeIsFloating(type) != 0;
}

GDALDataType surface_type(const FillOptions& options, const SurfaceSpec& surface) {
  const GDALDataType type = options.output.type.value_or(surface.default_type);
  if (GDALDataTypeIsComplex(type) != 0)
    throw UsageError("-ot ", GDALGetDataTypeName(type),
                     ": a surface has no complex values. Use Float32");
  return type;
}

std::optional<double> surface_nodata(const FillOptions& options, const SurfaceSpec& surface,
                                     GDALDataType type) {
  if (options.output.nodata) {
    const double given = options.output.nodata->real;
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
  throw UsageError(options.source.name, ": some cells stay unfilled, and -ot ",
                   GDALGetDataTypeName(type), " needs a value for them. Give one with -a_nodata");
}

Range range_of(GDALDataType type) {
  if (!is_real(type)) return {stored_as(type, -DBL_MAX), stored_as(type, DBL_MAX)};
  const int bytes = GDALGetDataTypeSizeBytes(type);
  const double largest = bytes == 2 ? kLargestHalf : bytes == 4 ? FLT_MAX : DBL_MAX;
  return {-largest, largest};
}

RasterSpec raster_of(const FillOptions& options, const SurfaceSpec& surface, GDALDataType type,
                     std::optional<double> nodata) {
  RasterSpec spec = RasterSpec::of(options.output, options.resources);
  if (!options.output.type && !can_hold(*spec.driver, type)) {
    throw UsageError(options.output.name, ": the format ", spec.driver->GetDescription(),
                     " cannot hold ", GDALGetDataTypeName(type),
                     ". Write a GeoTIFF, or choose a type with -ot");
  }
  spec.place = surface.place;
  spec.type = type;
  spec.writes_rows = true;
  spec.band_names.resize(surface.bands);
  spec.has_colour_table = surface.holds_classes;
  if (surface.holds_classes) spec.overview_resampling = "NEAREST";
  if (nodata) spec.nodata = {*nodata};
  return spec;
}

}  // namespace

void check_fill_output(const FillOptions& options, const std::vector<std::string>& inputs) {
  check_output(options.output.name, inputs, options.output.overwrite);
  find_raster_driver(options.output.format, options.output.name);
}

void warn_of_overshoot(const FillOptions& options, const std::string& subject, const Range& surface,
                       const Range& data) {
  if (!(data.size() > 0) || data.padded(data.size() / 2).holds(surface)) return;
  std::vector<std::string> remedies;
  if (options.tension() != 1) remedies.emplace_back("-method harmonic");
  if (options.tension() && options.tension() != 1) remedies.emplace_back("no -tension");
  if (options.reads_vectors()) remedies.emplace_back(cat("a -weight below ", options.weight));
  const auto shown = [](double value) { return cat(static_cast<float>(value)); };
  warn(subject, ": the surface runs from ", shown(surface.min), " to ", shown(surface.max),
       ", far beyond the data's ", shown(data.min), " to ", shown(data.max), ". ",
       options.reads_vectors() ? "Cliffs, and different heights within a cell,"
                               : "Steep ground and wrong values beside a void",
       " do that. Try ", join(remedies, " or "));
}

SurfaceWriter::SurfaceWriter(const FillOptions& options, const SurfaceSpec& surface)
    : type_(surface_type(options, surface)),
      nodata_(surface_nodata(options, surface, type_)),
      valid_(range_of(type_)),
      can_lose_values_(options.output.type || options.output.nodata),
      output_(raster_of(options, surface, type_, nodata_)) {}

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

void SurfaceWriter::warn_of_losses(const std::string& name) const {
  if (out_of_range_ > 0) {
    warn(name, ": ", GDALGetDataTypeName(type_), " cannot hold the value of ",
         counted(out_of_range_, "cell"), ", which got its nearest. Choose a wider -ot");
  }
  if (taken_for_nodata_ > 0) {
    warn(name, ": the nodata value, ", nodata(), ", is also that of ",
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

GDALDatasetUniquePtr SurfaceWriter::write(const Rows& cells, const Progress& progress) {
  RasterSink& sink = output_.sink();
  const SinkLayout& raster = sink.layout();
  const double share = output_.needs_copy() ? 0.5 : 0.9;
  for_each_row_group(raster.width, raster.height, raster.bands[0].block_height,
                     [&](const RowGroup& group) {
                       progress(share * group.top / raster.height);
                       for (int band = 0; band < std::ssize(raster.bands); ++band) {
                         sink.write({{0, group.top, raster.width, group.bottom},
                                     raster.width,
                                     group.rows(),
                                     {{band + 1, GDT_Float64, cells(band, group)}}});
                       }
                       if (group.ends_blocks) sink.release();
                     });
  warn_of_losses(raster.name);
  return output_.finish(part_of(progress, share, 1));
}

}  // namespace spt
