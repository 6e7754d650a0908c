#include "lib/burn/burn.h"

#include "core/common/stopwatch.h"
#include "lib/raster/input.h"
#include "lib/vector/input.h"

namespace spt {
namespace {

// Null if the burn makes a new raster. Throws if the output may be neither updated nor replaced.
std::shared_ptr<GDALDataset> raster_to_update(const BurnOptions& options,
                                              const VectorSource& source) {
  const std::string& path = options.output.name;
  // A GeoPackage that the caller has opened may hold both the features and the raster.
  if (options.output.dataset != nullptr) return options.output.borrow();
  check_output(path, source.files(options.grid.like), true);
  const bool exists = raster_exists(path);
  if (options.update && !exists)
    throw UsageError(path, ": there is no such raster to update. Leave out -update");
  if (options.updates(exists)) return open_raster(path, true);
  if (exists && !options.is_compatible(exists) && !options.output.overwrite)
    throw UsageError(path, " exists. Add -overwrite to replace it, or -update to burn into it");
  return nullptr;
}

// Draws into `existing`, or if that is null into a new raster, and finishes it.
BurnResult draw_and_finish(BurnSession& session, const Window& window, const std::string& path,
                           std::shared_ptr<GDALDataset> existing, const Progress& progress,
                           const Notify& notify) {
  const Stopwatch watch;
  RasterSpec spec = session.plan().raster_of(window);
  spec.path = path;
  RasterOutput output = existing ? RasterOutput(std::move(existing)) : RasterOutput(spec);
  if (spec.stretch && output.needs_copy())
    notify("The picture is stretched for the eye. For the values themselves, write a GeoTIFF.");
  const double creating = watch.seconds();
  const double drawn = output.needs_copy() ? 0.5 : 0.99;
  BurnResult result = session.draw(window, output.sink(), part_of(progress, 0, drawn), notify);

  const Stopwatch closing;
  result.in_memory = output.finish(part_of(progress, drawn, 1));
  result.seconds.startup += creating;
  result.seconds.write += closing.seconds();
  result.seconds.total = watch.seconds();
  progress(1);
  return result;
}

}  // namespace

void refuse_source_as_output(const BurnOptions& options) {
  const std::string& path = options.output.name;
  const bool keeps_contents =
      options.updates(true) ||
      to_string_list(options.output.creation_options).FetchBoolean("APPEND_SUBDATASET", FALSE) != 0;
  check_output(path, {options.source.name}, true);
  // Looking into a pipe would wait for ever, and an empty file is no loss.
  VSIStatBufL status;
  if (VSIStatL(path.c_str(), &status) != 0 ||
      !((VSI_ISREG(status.st_mode) && status.st_size > 0) || VSI_ISDIR(status.st_mode)))
    return;
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  const GDALDatasetUniquePtr raster(GDALDataset::Open(path.c_str(), GDAL_OF_RASTER));
  if (keeps_contents && (raster || !options.updates(true))) return;
  const GDALDatasetUniquePtr vectors(GDALDataset::Open(path.c_str(), GDAL_OF_VECTOR));
  const bool has_layers = vectors && vectors->GetLayerCount() > 0;
  // Some rasters, such as tables of x, y and z, can be read as features too. Such a table is
  // taken for an earlier output only if -of names its format.
  const bool is_source =
      raster
          ? has_layers && (is_of_driver(*vectors, {"GPKG", "OpenFileGDB"}) ||
                           (has_vector_extension(path) &&
                            !same_name(options.output.format, raster->GetDriverName())))
          : has_layers || has_vector_extension(path) || expand_folder(path) != std::vector{path} ||
                (path.ends_with(".gz") && has_vector_extension(path.substr(0, path.rfind('.'))));
  if (is_source) {
    throw UsageError(
        path, " seems to hold vector data, and is not replaced by a raster. The last name is ",
        "the output: add one, or delete this first");
  }
}

BurnResult burn_vectors(const BurnOptions& options, const Progress& progress,
                        const Notify& notify) {
  // The share of the progress bar that reading takes, when the source is not a triple.
  constexpr double kReadingShare = 0.7;
  const Stopwatch watch;
  const DeviceChoice early(options.resources.device);  // CUDA starts while the source is opened.
  const auto input = std::make_shared<BurnInput>(
      options, options.update || options.updates(raster_exists(options.output.name)));
  std::shared_ptr<GDALDataset> existing = raster_to_update(options, input->source);
  if (!existing) new_raster_for(options);  // A mistake in that should not wait for the reading.
  const double share = input->source.is_triple() ? 0 : kReadingShare;
  input->read_for_own_grid(existing.get(), part_of(progress, 0, share), notify);
  const BurnPlan plan(options, input, existing.get(), BurnPlan::Use::whole, notify);
  const double planning = watch.seconds();
  BurnSession session(plan);
  BurnResult result = draw_and_finish(session, plan.window, options.output.name,
                                      std::move(existing), part_of(progress, share, 1), notify);
  result.seconds.startup += planning - input->read_seconds;
  result.seconds.read += input->read_seconds;
  result.seconds.total += planning;
  return result;
}

BurnResult burn_window(BurnSession& session, const Window& window, const std::string& path,
                       const Progress& progress, const Notify& notify) {
  const BurnPlan& plan = session.plan();
  if (!path.empty()) {
    const std::lock_guard lock(plan.input->gdal_turn);
    check_output(path, plan.input->source.files(plan.options.grid.like),
                 plan.options.output.overwrite);
  }
  if (!path.empty() && &find_raster_driver(plan.options.output.format, path) != plan.raster.driver)
    throw UsageError(path, ": the job was planned for a GeoTIFF. Name another format with -of");
  return draw_and_finish(session, window, path, nullptr, progress, notify);
}

}  // namespace spt
