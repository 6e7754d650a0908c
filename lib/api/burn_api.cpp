// The C API's burns, whole and in windows.
#include <mutex>

#include "core/format/checksum.h"
#include "lib/api/endpoints.h"
#include "lib/burn/burn.h"

struct SPTBurnOptions : spt::BurnOptions {};

struct SPTBurnJob {
  std::mutex turn;
  std::optional<const spt::BurnPlan> plan;
  std::optional<spt::BurnSession> session;
  std::string source_state;
  bool in_memory = false;
};

using namespace spt;
using namespace spt::api;

namespace {

BurnOptions with_source(const SPTBurnOptions* given, const char* path, GDALDatasetH dataset) {
  BurnOptions options = required(given, "options");
  set_source(options.source, path, dataset);
  return options;
}

void set_destination(BurnOptions& options, const char* path, GDALDatasetH dataset) {
  OutputOptions& output = options.output;
  if (dataset != nullptr) {
    static_cast<DatasetRef&>(output) = input_of(path, dataset, "output");
    if (output.dataset->GetAccess() != GA_Update)
      throw UsageError(output.name, " is read-only. Open it for update");
    options.update = true;
    return options.finish();
  }
  set_output(output, path);
  if (output.name.empty() && (options.update || !output.format.empty()))
    throw UsageError(options.update ? "-update" : "-of", " needs an output");
}

// Takes a window from the pixels of the job's raster to those of its full grid.
Window window_of(const BurnPlan& plan, int x, int y, int width, int height) {
  const Window& whole = plan.window;
  if (x < 0 || y < 0 || width < 1 || height < 1 || width > whole.width() - x ||
      height > whole.height() - y) {
    throw UsageError("The window of ", width, " x ", height, " pixels at ", x, ", ", y,
                     " is not inside the raster, which has ", whole.width(), " x ", whole.height());
  }
  return {whole.left + x, whole.top + y, whole.left + x + width, whole.top + y + height};
}

}  // namespace

SPTBurnOptions* SPTBurnOptionsNew(CSLConstList arguments) {
  return new_options<SPTBurnOptions>(arguments);
}

void SPTBurnOptionsFree(SPTBurnOptions* options) {
  delete options;
}

GDALDatasetH SPTBurn(const char* output, GDALDatasetH output_dataset, const char* source,
                     GDALDatasetH source_dataset, const SPTBurnOptions* options,
                     GDALProgressFunc progress, void* progress_data) {
  return api_call<GDALDatasetH>(nullptr, [&] {
    BurnOptions chosen = with_source(options, source, source_dataset);
    set_destination(chosen, output, output_dataset);
    return run_raster_job(chosen.output, chosen.resources, progress, progress_data,
                          std::bind_front(burn_vectors, chosen));
  });
}

SPTBurnJob* SPTBurnJobOpen(const char* source, GDALDatasetH source_dataset,
                           const SPTBurnOptions* options, GDALProgressFunc progress,
                           void* progress_data) {
  return api_call<SPTBurnJob*>(nullptr, [&] {
    BurnOptions chosen = with_source(options, source, source_dataset);
    if (chosen.update) throw UsageError("A burn in windows makes new rasters. Leave out -update");
    Reporter reporter(progress, progress_data);
    auto job = std::make_unique<SPTBurnJob>();
    job->in_memory = takes_memory_format(chosen.output);
    job->session.emplace(job->plan.emplace(chosen, std::make_unique<VectorSource>(chosen.source),
                                           nullptr, BurnPlan::Use::windows, reporter.progress(),
                                           reporter.notify(chosen.resources.quiet)));
    const std::string state = job->plan->source_state();
    job->source_state = cat(format::checksum(state.data(), state.size()));
    reporter.progress()(1);
    return job.release();
  });
}

void SPTBurnJobClose(SPTBurnJob* job) {
  delete job;
}

GDALDatasetH SPTBurnJobDescribe(SPTBurnJob* job) {
  return api_call<GDALDatasetH>(nullptr, [&] {
    const std::lock_guard lock(required(job, "job").turn);
    return create_described("VRT", job->plan->raster).release();
  });
}

const char* SPTBurnJobSourceState(SPTBurnJob* job) {
  return api_call<const char*>(nullptr, [&] { return required(job, "job").source_state.c_str(); });
}

int SPTBurnJobCanReach(SPTBurnJob* job, int x_offset, int y_offset, int width, int height) {
  return api_call(-1, [&] {
    const std::lock_guard lock(required(job, "job").turn);
    return int{job->session->can_reach(window_of(*job->plan, x_offset, y_offset, width, height))};
  });
}

GDALDatasetH SPTBurnJobRun(SPTBurnJob* job, const char* output, int x_offset, int y_offset,
                           int width, int height, GDALProgressFunc progress, void* progress_data) {
  return api_call<GDALDatasetH>(nullptr, [&] {
    const std::lock_guard lock(required(job, "job").turn);
    const std::string path = job->in_memory ? "" : location_of(output_path(output));
    const Window window = window_of(*job->plan, x_offset, y_offset, width, height);
    return run_raster_job({path}, job->plan->options.resources, progress, progress_data,
                          std::bind_front(burn_window, std::ref(*job->session), window, path));
  });
}
