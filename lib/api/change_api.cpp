// The C API's change detection, and its engine for plain arrays.
#include <mutex>

#include "lib/api/endpoints.h"
#include "lib/change/change.h"
#include "lib/change/stream.h"

struct SPTChangeOptions : spt::ChangeOptions {};

struct SPTStreamingCCA {
  std::mutex turn;
  std::unique_ptr<spt::change::StreamingCca> engine;  ///< Null after a failure part-way.
};

using namespace spt;
using namespace spt::api;

namespace {

template <typename Result, typename Work>
Result with_engine(SPTStreamingCCA* stream, Result on_failure, Work work) {
  return api_call(on_failure, [&]() -> Result {
    const std::lock_guard lock(required(stream, "stream").turn);
    if (!stream->engine) throw Error("An earlier failure has lost this window. Start a new one");
    try {
      return work(*stream->engine);
    } catch (const UsageError&) {
      throw;  // These leave the window as it was.
    } catch (...) {
      stream->engine.reset();
      throw;
    }
  });
}

void copy_unless_null(const std::vector<double>& numbers, double* out) {
  if (out != nullptr) std::ranges::copy(numbers, out);
}

}  // namespace

SPTChangeOptions* SPTChangeOptionsNew(CSLConstList arguments) {
  return new_options<SPTChangeOptions>(arguments);
}

void SPTChangeOptionsFree(SPTChangeOptions* options) {
  delete options;
}

CPLErr SPTChangeOptionsSetMask(SPTChangeOptions* options, GDALDatasetH mask) {
  return api_call(CE_Failure, [&] {
    required(options, "options").mask = input_of(nullptr, mask, "mask");
    return CE_None;
  });
}

GDALDatasetH SPTChange(const char* output, const char* before, GDALDatasetH before_dataset,
                       const char* after, GDALDatasetH after_dataset,
                       const SPTChangeOptions* options, char** report, GDALProgressFunc progress,
                       void* progress_data) {
  if (report != nullptr) *report = nullptr;
  return api_call<GDALDatasetH>(nullptr, [&] {
    ChangeOptions chosen = required(options, "options");
    chosen.before = input_of(before, before_dataset, "before");
    chosen.after = input_of(after, after_dataset, "after");
    set_output(chosen.output, output);
    if (chosen.output.name.empty() && chosen.normalized.empty() && !chosen.output.format.empty())
      throw UsageError("-of needs an output");
    std::string json;
    const auto job = [&](const Progress& step, const Notify& notify) {
      ChangeResult result = detect_change(chosen, step, notify);
      json = result.report;
      return result;
    };
    GDALDatasetH raster =
        run_raster_job(chosen.output, chosen.resources, progress, progress_data, job);
    if (report != nullptr) *report = CPLStrdup(json.c_str());
    return raster;
  });
}

SPTStreamingCCA* SPTStreamingCCANew(int x_count, int y_count, CSLConstList arguments) {
  return api_call<SPTStreamingCCA*>(nullptr, [&] {
    auto stream = std::make_unique<SPTStreamingCCA>();
    stream->engine = open_stream(x_count, y_count, to_arguments(arguments));
    return stream.release();
  });
}

void SPTStreamingCCAFree(SPTStreamingCCA* stream) {
  delete stream;
}

CPLErr SPTStreamingCCAUpdate(SPTStreamingCCA* stream, size_t count, const double* x,
                             const double* y, const double* weights) {
  return with_engine(stream, CE_Failure, [&](change::StreamingCca& engine) {
    if (count > 0) engine.update(count, &required(x, "x"), &required(y, "y"), weights);
    return CE_None;
  });
}

int SPTStreamingCCASolve(SPTStreamingCCA* stream, int force, double* correlations,
                         double* x_vectors, double* y_vectors, double* means) {
  return with_engine(stream, -1, [&](change::StreamingCca& engine) {
    const change::Canonical& solution = engine.solve(force != 0);
    copy_unless_null(solution.correlations, correlations);
    copy_unless_null(solution.x_vectors, x_vectors);
    copy_unless_null(solution.y_vectors, y_vectors);
    copy_unless_null(solution.means, means);
    return static_cast<int>(solution.rank());
  });
}

GIntBig SPTStreamingCCASampleCount(SPTStreamingCCA* stream) {
  return with_engine<GIntBig>(stream, -1,
                              [](change::StreamingCca& engine) { return engine.samples(); });
}

GIntBig SPTStreamingCCASolveCount(SPTStreamingCCA* stream) {
  return with_engine<GIntBig>(stream, -1,
                              [](change::StreamingCca& engine) { return engine.solves(); });
}
