// The C API's burns, whole and in windows.
#include <mutex>

#include "core/format/checksum.h"
#include "lib/api/endpoints.h"
#include "lib/burn/plan.h"
#include "lib/gdal/error_trap.h"

struct SPTBurnOptions {
  spt::apps::BurnOptions parsed;
};

struct SPTBurnJob {
  std::mutex turn;
  std::optional<spt::apps::BurnJob> plan;
  std::string source_state;
  bool quiet = false;
  bool timing = false;
  bool in_memory = false;
};

namespace spt::api {
namespace {

using apps::BurnOptions;

BurnOptions with_source(const SPTBurnOptions* given, const char* path, GDALDatasetH dataset) {
  BurnOptions options = required(given, "options").parsed;
  set_source(options, path, dataset);
  return options;
}

void set_output(BurnOptions& options, const char* path, GDALDatasetH dataset) {
  options.open_output = GDALDataset::FromHandle(dataset);
  if (dataset != nullptr) {
    options.output = name_of(*options.open_output);
    if (options.open_output->GetAccess() != GA_Update)
      throw UsageError(options.output, " is read-only. Open it for update");
    options.update = true;
    options.check();
    return;
  }
  options.output = output_path(path, options.format);
  if (options.output.empty() && (options.update || !options.format.empty()))
    throw UsageError(options.update ? "-update" : "-of", " needs an output");
}

// From the pixels of the job's raster to those of its full grid.
burn::Window window_of(const apps::BurnJob& job, int x, int y, int width, int height) {
  const burn::Window& whole = job.window();
  if (x < 0 || y < 0 || width < 1 || height < 1 || width > whole.width() - x ||
      height > whole.height() - y) {
    throw UsageError("The window of ", width, " x ", height, " pixels at ", x, ", ", y,
                     " is not inside the raster, which has ", whole.width(), " x ", whole.height());
  }
  return {whole.left + x, whole.top + y, whole.left + x + width, whole.top + y + height};
}

}  // namespace
}  // namespace spt::api

using namespace spt;
using namespace spt::api;

SPTBurnOptions* SPTBurnOptionsNew(CSLConstList arguments) {
  return entered<SPTBurnOptions*>(nullptr, [&] {
    return new SPTBurnOptions{apps::BurnOptions::parse_without_paths(to_arguments(arguments))};
  });
}

void SPTBurnOptionsFree(SPTBurnOptions* options) {
  delete options;
}

GDALDatasetH SPTBurn(const char* output, GDALDatasetH output_dataset, const char* source,
                     GDALDatasetH source_dataset, const SPTBurnOptions* options,
                     GDALProgressFunc progress, void* progress_data) {
  return entered<GDALDatasetH>(nullptr, [&] {
    apps::BurnOptions chosen = with_source(options, source, source_dataset);
    set_output(chosen, output, output_dataset);
    Reporter reporter(progress, progress_data);
    const std::string location = location_of(chosen.output);
    apps::BurnResult result =
        apps::burn_vectors(chosen, reporter.progress(), reporter.notify(chosen.quiet));
    reporter.notify(!chosen.timing)(result.as_json());
    return output_dataset != nullptr ? output_dataset
                                     : hand_over(std::move(result.in_memory), location);
  });
}

SPTBurnJob* SPTBurnJobOpen(const char* source, GDALDatasetH source_dataset,
                           const SPTBurnOptions* options, GDALProgressFunc progress,
                           void* progress_data) {
  return entered<SPTBurnJob*>(nullptr, [&] {
    apps::BurnOptions chosen = with_source(options, source, source_dataset);
    if (chosen.update) throw UsageError("A burn in windows makes new rasters. Leave out -update");
    Reporter reporter(progress, progress_data);
    auto job = std::make_unique<SPTBurnJob>();
    job->in_memory = names_memory(chosen.format);
    if (job->in_memory) chosen.format.clear();
    job->quiet = chosen.quiet;
    job->timing = chosen.timing;
    const std::string state = job->plan
                                  .emplace(chosen, apps::BurnJob::Use::windows, reporter.progress(),
                                           reporter.notify(chosen.quiet))
                                  .source_state();
    job->source_state = cat(format::checksum(state.data(), state.size()));
    reporter.progress()(1);
    return job.release();
  });
}

void SPTBurnJobClose(SPTBurnJob* job) {
  delete job;
}

GDALDatasetH SPTBurnJobDescribe(SPTBurnJob* job) {
  return entered<GDALDatasetH>(nullptr, [&] {
    const std::lock_guard lock(required(job, "job").turn);
    return apps::create_described("VRT", job->plan->raster()).release();
  });
}

const char* SPTBurnJobSourceState(SPTBurnJob* job) {
  return entered<const char*>(nullptr, [&] { return required(job, "job").source_state.c_str(); });
}

int SPTBurnJobCanReach(SPTBurnJob* job, int x_offset, int y_offset, int width, int height) {
  return entered(-1, [&] {
    const std::lock_guard lock(required(job, "job").turn);
    return job->plan->can_reach(window_of(*job->plan, x_offset, y_offset, width, height)) ? 1 : 0;
  });
}

GDALDatasetH SPTBurnJobRun(SPTBurnJob* job, const char* output, int x_offset, int y_offset,
                           int width, int height, GDALProgressFunc progress, void* progress_data) {
  return entered<GDALDatasetH>(nullptr, [&] {
    const std::lock_guard lock(required(job, "job").turn);
    const std::string path = job->in_memory ? "" : location_of(output_path(output));
    Reporter reporter(progress, progress_data);
    apps::BurnResult result =
        job->plan->run(window_of(*job->plan, x_offset, y_offset, width, height), path,
                       reporter.progress(), reporter.notify(job->quiet));
    reporter.notify(!job->timing)(result.as_json());
    return hand_over(std::move(result.in_memory), path);
  });
}
