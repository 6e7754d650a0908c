// The C API's burns, whole and in windows.
#include <mutex>

#include "core/format/checksum.h"
#include "lib/api/endpoints.h"
#include "lib/burn/burn.h"
#include "lib/gdal/pool.h"

struct SPTBurnOptions : spt::BurnOptions {
  std::vector<spt::DatasetRef> added_sources{};
};

struct SPTBurnSource {
  std::shared_ptr<spt::BurnInput> input;
};

struct SPTBurnJob {
  std::optional<const spt::BurnPlan> plan;
  /// One for each thread that burns at the same time.
  spt::Pool<spt::BurnSession> sessions{
      [this] { return std::make_shared<spt::BurnSession>(*plan); }};
  std::once_flag has_source_state;
  std::string source_state;
  bool in_memory = false;
};

using namespace spt;
using namespace spt::api;

namespace {

BurnOptions with_source(const SPTBurnOptions* given, const char* path, GDALDatasetH dataset) {
  BurnOptions options = required(given, "options");
  set_sources(options.source, path, dataset, given->added_sources);
  return options;
}

// Returns whether -of asks for rasters in memory.
bool prepare_for_windows(BurnOptions& options) {
  refuse_if(options.update, "A burn in windows makes new rasters. Leave out -update");
  return takes_memory_format(options.output);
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

CPLErr SPTBurnOptionsAddSource(SPTBurnOptions* options, const char* path, GDALDatasetH dataset) {
  return api_call(CE_Failure, [&] {
    required(options, "options").added_sources.push_back(input_of(path, dataset, "path"));
    return CE_None;
  });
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
    Reporter reporter(progress, progress_data);
    const Notify notify = reporter.notify(chosen.resources.quiet);
    auto job = std::make_unique<SPTBurnJob>();
    job->in_memory = prepare_for_windows(chosen);
    const auto input = std::make_shared<BurnInput>(chosen, false);
    input->read_for_own_grid(nullptr, part_of(reporter.progress(), 0, 0.99), notify);
    job->plan.emplace(chosen, input, nullptr, BurnPlan::Use::windows, notify);
    reporter.progress()(1);
    return job.release();
  });
}

void SPTBurnJobClose(SPTBurnJob* job) {
  delete job;
}

CPLErr SPTBurnJobGetSize(SPTBurnJob* job, int* width, int* height) {
  return api_call(CE_Failure, [&] {
    const Window& whole = required(job, "job").plan->window;
    required(width, "width") = whole.width();
    required(height, "height") = whole.height();
    return CE_None;
  });
}

GDALDatasetH SPTBurnJobDescribe(SPTBurnJob* job) {
  return api_call<GDALDatasetH>(nullptr, [&] {
    const BurnPlan& plan = *required(job, "job").plan;
    return create_described("VRT", plan.raster_of(plan.window)).release();
  });
}

const char* SPTBurnJobSourceState(SPTBurnJob* job) {
  return api_call<const char*>(nullptr, [&] {
    std::call_once(required(job, "job").has_source_state, [&] {
      const std::string state = job->plan->source_state();
      job->source_state = cat(format::checksum(state.data(), state.size()));
    });
    return job->source_state.c_str();
  });
}

int SPTBurnJobCanReach(SPTBurnJob* job, int x_offset, int y_offset, int width, int height) {
  return api_call(-1, [&] {
    const Window window = window_of(*required(job, "job").plan, x_offset, y_offset, width, height);
    return int{job->sessions.borrow()->can_reach(window)};
  });
}

GDALDatasetH SPTBurnJobRun(SPTBurnJob* job, const char* output, int x_offset, int y_offset,
                           int width, int height, GDALProgressFunc progress, void* progress_data) {
  return api_call<GDALDatasetH>(nullptr, [&] {
    const std::shared_ptr<BurnSession> session = required(job, "job").sessions.borrow();
    const std::string path = job->in_memory ? "" : location_of(output_path(output));
    const Window window = window_of(*job->plan, x_offset, y_offset, width, height);
    return run_raster_job({path}, job->plan->options.resources, progress, progress_data,
                          std::bind_front(burn_window, std::ref(*session), window, path));
  });
}

SPTBurnSource* SPTBurnSourceOpen(const char* source, GDALDatasetH source_dataset,
                                 const SPTBurnOptions* options, GDALProgressFunc progress,
                                 void* progress_data) {
  return api_call<SPTBurnSource*>(nullptr, [&] {
    BurnOptions chosen = with_source(options, source, source_dataset);
    prepare_for_windows(chosen);
    Reporter reporter(progress, progress_data);
    const auto input = std::make_shared<BurnInput>(chosen, false);
    input->read_for_any_grid(part_of(reporter.progress(), 0, 0.99),
                             reporter.notify(chosen.resources.quiet));
    reporter.progress()(1);
    return new SPTBurnSource{input};
  });
}

void SPTBurnSourceClose(SPTBurnSource* source) {
  delete source;
}

SPTBurnJob* SPTBurnSourcePlan(SPTBurnSource* source, const SPTBurnOptions* options,
                              GDALProgressFunc progress, void* progress_data) {
  return api_call<SPTBurnJob*>(nullptr, [&] {
    BurnOptions chosen = required(options, "options");
    const std::shared_ptr<BurnInput>& input = required(source, "source").input;
    input->lend_to(chosen);
    Reporter reporter(progress, progress_data);
    auto job = std::make_unique<SPTBurnJob>();
    job->in_memory = prepare_for_windows(chosen);
    job->plan.emplace(chosen, input, nullptr, BurnPlan::Use::chips,
                      reporter.notify(chosen.resources.quiet));
    return job.release();
  });
}
