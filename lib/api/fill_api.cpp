// The C API's fill.
#include "lib/api/endpoints.h"
#include "lib/fill/fill.h"

struct SPTFillOptions {
  spt::FillOptions parsed;
};

using namespace spt;
using namespace spt::api;

SPTFillOptions* SPTFillOptionsNew(CSLConstList arguments) {
  return api_call<SPTFillOptions*>(nullptr, [&] {
    return new SPTFillOptions{parse_options<FillOptions>(to_arguments(arguments))};
  });
}

void SPTFillOptionsFree(SPTFillOptions* options) {
  delete options;
}

GDALDatasetH SPTFill(const char* output, const char* source, GDALDatasetH source_dataset,
                     const SPTFillOptions* options, GDALProgressFunc progress,
                     void* progress_data) {
  return api_call<GDALDatasetH>(nullptr, [&]() -> GDALDatasetH {
    FillOptions chosen = required(options, "options").parsed;
    set_source(chosen.source, source, source_dataset);
    set_output(chosen.output, output);
    refuse_if(chosen.output.name.empty() && !chosen.output.format.empty(), "-of needs an output");
    const std::string location = location_of(chosen.output.name);
    Reporter reporter(progress, progress_data);
    FillResult result =
        fill_surface(chosen, reporter.progress(), reporter.notify(chosen.resources.quiet));
    reporter.notify(!chosen.resources.timing)(result.as_json());
    return hand_over(std::move(result.in_memory), location);
  });
}
