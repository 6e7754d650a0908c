#include "lib/burn/burn.h"

#include "core/common/stopwatch.h"
#include "lib/raster/input.h"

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
  RasterSpec spec = session.plan().raster;
  spec.path = path;
  spec.place = session.plan().placement.raster.part(window);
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

BurnResult burn_vectors(const BurnOptions& options, const Progress& progress,
                        const Notify& notify) {
  const Stopwatch watch;
  const DeviceChoice early(options.resources.device);  // CUDA starts while the source is opened.
  auto source = std::make_unique<VectorSource>(options.source);
  std::shared_ptr<GDALDataset> existing = raster_to_update(options, *source);
  const BurnPlan plan(options, std::move(source), existing.get(), BurnPlan::Use::whole, progress,
                      notify);
  const double planning = watch.seconds();
  BurnSession session(plan);
  BurnResult result =
      draw_and_finish(session, plan.window, options.output.name, std::move(existing),
                      part_of(progress, plan.planning_share, 1), notify);
  result.seconds.startup += planning - plan.read_seconds;
  result.seconds.read += plan.read_seconds;
  result.seconds.total += planning;
  return result;
}

BurnResult burn_window(BurnSession& session, const Window& window, const std::string& path,
                       const Progress& progress, const Notify& notify) {
  const BurnPlan& plan = session.plan();
  check_output(path, plan.source->files(plan.options.grid.like), plan.options.output.overwrite);
  if (!path.empty() && &find_raster_driver(plan.options.output.format, path) != plan.raster.driver)
    throw UsageError(path, ": the job was planned for a GeoTIFF. Name another format with -of");
  return draw_and_finish(session, window, path, nullptr, progress, notify);
}

}  // namespace spt
