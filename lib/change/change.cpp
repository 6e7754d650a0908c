#include "lib/change/change.h"

#include <filesystem>

#include "core/change/patches.h"
#include "core/common/json.h"
#include "core/common/stopwatch.h"
#include "driver/vsi_storage.h"
#include "lib/change/qgis_style.h"
#include "lib/change/result_writer.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/raster/input.h"

namespace spt {
namespace {

bool is_one_place(const std::string& a, const std::string& b) {
  std::error_code unknown;
  const auto place = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, unknown), unknown);
  };
  return a == b || same_file(a, b) || (place(a) == place(b) && !unknown);
}

void check_output_names(const ChangeOptions& options, const ImagePair& images) {
  std::vector<std::string> inputs;
  for (const Image* image : {&images.before(), &images.after()}) {
    add_files_of(image->dataset(), inputs);
    inputs.push_back(image->name());
  }
  if (images.mask()) add_files_of(images.mask()->dataset(), inputs);
  std::vector<std::string> outputs;
  for (const std::string& path : {options.output.name, options.normalized, options.report}) {
    if (path.empty()) continue;
    const auto is_path = [&](const std::string& other) { return is_one_place(path, other); };
    if (std::ranges::any_of(outputs, is_path))
      throw UsageError(path, " is named for two outputs. Give each its own name");
    check_output(path, inputs, options.output.overwrite);
    outputs.push_back(path);
  }
  const auto stem_of = [](const std::string& path) {
    return std::filesystem::path(path).replace_extension().string();
  };
  if (!options.output.name.empty() && !options.normalized.empty() &&
      is_one_place(stem_of(options.output.name), stem_of(options.normalized))) {
    throw UsageError(
        options.output.name, " and ", options.normalized,
        " could share side files, such as a .hdr. Let their names differ before the extension");
  }
}

// Describes all of an output but its bands, which are not known before the fit.
RasterSpec plan_raster(const std::string& path, const ChangeOptions& options,
                       const ImagePair& images, const PanelGrid& grid) {
  RasterSpec spec;
  spec.path = path;
  spec.place = images.place();
  spec.type = GDT_Float32;
  spec.nodata = {kNaN};
  spec.overview_resampling = "NEAREST";  // The first band is a class.
  spec.threads = options.resources.thread_count();
  spec.most_block_pixels = static_cast<std::size_t>(grid.tile_side()) * grid.tile_side();
  if (path.empty()) return spec;
  spec.driver = &find_raster_driver(options.output.format, path);
  spec.creation_options = options.output.creation_options;
  if (!can_hold(*spec.driver, GDT_Float32)) {
    throw UsageError(path, ": the format ", spec.driver->GetDescription(), " cannot hold Float32. ",
                     "Write a GeoTIFF, and make a picture of a band with gdal_translate -b -scale");
  }
  return spec;
}

std::vector<std::string> score_names(std::size_t variates) {
  std::vector<std::string> names = {"change", "chi2", "p_no_change"};
  for (std::size_t k = 1; k <= variates; ++k) names.push_back(cat("mad_", k));
  return names;
}

std::vector<std::string> band_names_of(const Image& image) {
  std::vector<std::string> names = image.band_names();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) names[i] = cat("band_", image.bands()[i]);
  }
  return names;
}

void warn_if_most_changed(const ImagePair& images, const ChangeOptions& options,
                          const Fitting& fitting, PixelCounts counts) {
  std::uint64_t all = 0;
  std::uint64_t set_aside = 0;
  for (const FittedWindow& window : fitting.windows) {
    all += window.pixels;
    set_aside += window.set_aside;
  }
  // What is set aside may all be flagged. The two options flag many pixels by design.
  if (options.mad.textbook || options.alpha > 0.1 ||
      fraction(counts.changed, counts.valid) <= (1 + fraction(set_aside, all)) / 2)
    return;
  warn(images.names(), ": most pixels are flagged. The fit may have settled on an area that ",
       "is alike in both, such as a collar, saturated cloud or a part of a mosaic. Make it nodata, "
       "or give -mask");
}

void write_text(const StagedFile& file, const std::string& name, std::string_view text) {
  const ErrorTrap trap;
  VSILFILE* handle = VSIFOpenL(file.path().c_str(), "wb");
  const bool written =
      handle != nullptr && VSIFWriteL(text.data(), 1, text.size(), handle) == text.size();
  const bool closed = handle != nullptr && VSIFCloseL(handle) == 0;
  trap.check(name + ": cannot write. Check the disk's free space", written && closed);
}

// A style that is there already is the user's.
std::string new_style_path(const std::string& output) {
  const std::string path = std::filesystem::path(output).replace_extension(".qml");
  return output.empty() || driver::is_virtual_path(output) || exists(path) ? "" : path;
}

std::string summary_of(const ChangeOptions& options, const Fitting& fitting, PixelCounts counts) {
  const double share = fraction(counts.changed, counts.valid);
  const std::size_t windows = fitting.windows.size();
  return cat(options.output.name, ": ", counts.changed, " of ", counted(counts.valid, "pixel"),
             " changed (", std::round(share * 1000) / 10, "%), after ", windows > 1 ? "up to " : "",
             counted(fitting.most_iterations(), "iteration"),
             windows > 1 ? cat(" in ", windows, " windows") : "", " on the ",
             fitting.gpu.empty() ? "CPU" : cat("GPU (", fitting.gpu, ')'));
}

}  // namespace

ChangeResult detect_change(const ChangeOptions& options, const Progress& progress,
                           const Notify& notify) {
  const Stopwatch watch;
  progress(0);
  ImagePair images(options);
  if (options.least_patch > 1) {
    const auto lack =
        lack_of_memory(change::Patches::bytes_needed(images.place().width, images.place().height));
    refuse_if(lack.has_value(), cat(images.names(), ": -min_patch ", lack.value_or(""),
                                    ". Use gdal_sieve afterwards"));
  }
  const bool normalizes = !options.normalized.empty();
  if (normalizes && images.x_count() != images.y_count()) {
    throw UsageError("-normalize matches band to band, but ", images.names(), " have ",
                     images.x_count(), " and ", images.y_count(),
                     " bands. Choose as many of each with -b_before and -b_after");
  }
  for (const Image* image : {&images.before(), &images.after()}) {
    for (const int number : image->alpha_bands())
      notify(cat(image->name(), ": band ", number, " is an alpha band, and serves only as a mask"));
  }
  check_output_names(options, images);
  const PanelGrid grid(images);

  // What cannot be written should fail before the work. So the scores are opened now, with as many
  // variates as there can be, and again only if the rank is lower.
  RasterSpec spec = plan_raster(options.output.name, options, images, grid);
  spec.band_names = score_names(std::min(images.x_count(), images.y_count()));
  std::optional<RasterOutput> scores(spec);
  std::optional<RasterOutput> normalized;
  if (normalizes) {
    RasterSpec matched = plan_raster(options.normalized, options, images, grid);
    matched.band_names = band_names_of(images.after());
    if (spec.driver != nullptr && spec.driver != matched.driver) matched.creation_options.clear();
    copy_control_points(images.before().dataset(), normalized.emplace(matched).dataset());
    for (GDALRasterBand* band : normalized->dataset().GetBands()) {
      const auto partner = [&](const Image& image) -> GDALRasterBand& {
        const int number = image.bands()[static_cast<std::size_t>(band->GetBand() - 1)];
        return *image.dataset().GetRasterBand(number);
      };
      copy_identity(partner(images.after()), *band);
      copy_units(partner(images.before()), *band);
    }
  }
  std::optional<StagedFile> report;
  if (!options.report.empty()) report.emplace(options.report);

  const double opened = watch.seconds();
  const Fitting fitting = fit_windows(images, grid, options, part_of(progress, 0, 0.4), notify);
  const double fitted = watch.seconds();

  if (score_names(fitting.variates()) != spec.band_names) {
    spec.band_names = score_names(fitting.variates());
    scores.emplace(spec);
  }
  copy_control_points(images.before().dataset(), scores->dataset());
  const double written = scores->needs_copy() ? 0.7 : 0.99;
  const PixelCounts counts =
      write_results(images, grid, fitting, options, scores->sink(),
                    normalized ? &normalized->sink() : nullptr, part_of(progress, 0.4, written));
  scores->flush(step_of(part_of(progress, written, 1), 0, 3));
  if (normalized) normalized->flush(step_of(part_of(progress, written, 1), 1, 3));
  warn_if_most_changed(images, options, fitting, counts);
  ChangeResult result;
  result.report = change_report(fitting, images, options, counts);
  if (report) write_text(*report, options.report, result.report);
  std::optional<StagedFile> style;
  if (const std::string path = new_style_path(options.output.name);
      !path.empty() && path != options.report)
    write_text(style.emplace(path), path, kQgisStyle);
  result.in_memory = scores->finish(step_of(part_of(progress, written, 1), 2, 3));
  // Once one output is in place, the others follow even after Ctrl-C.
  if (normalized) normalized->finish([](double) {});
  if (report) report->publish();
  if (style) style->publish();
  progress(1);

  const double total = watch.seconds();
  result.summary = summary_of(options, fitting, counts);
  JsonObject json;
  json.add_seconds("open", opened).add_seconds("fit", fitted - opened);
  json.add_seconds("write", total - fitted).add_seconds("total", total);
  json.add("device", fitting.gpu.empty() ? "cpu" : "gpu")
      .add("threads", options.resources.thread_count());
  json.add("iterations", fitting.most_iterations());
  // The last pass, which scores the pixels, reads each panel once more.
  result.timing = json.add("reads", std::round(fitting.panel_reads * 1000 + 1000) / 1000).line();
  return result;
}

}  // namespace spt
