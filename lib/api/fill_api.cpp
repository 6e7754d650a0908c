// The C API's fill.
#include "lib/api/endpoints.h"
#include "lib/fill/fill.h"

struct SPTFillOptions : spt::FillOptions {};

using namespace spt;
using namespace spt::api;

SPTFillOptions* SPTFillOptionsNew(CSLConstList arguments) {
  return new_options<SPTFillOptions>(arguments);
}

void SPTFillOptionsFree(SPTFillOptions* options) {
  delete options;
}

CPLErr SPTFillOptionsSetMask(SPTFillOptions* options, GDALDatasetH mask) {
  return api_call(CE_Failure, [&] {
    refuse_if(required(options, "options").reads_vectors(),
              "A mask is for a raster's holes, and cannot be combined with -a or -3d");
    options->mask = input_of(nullptr, mask, "mask");
    return CE_None;
  });
}

GDALDatasetH SPTFill(const char* output, const char* source, GDALDatasetH source_dataset,
                     const SPTFillOptions* options, GDALProgressFunc progress,
                     void* progress_data) {
  return api_call<GDALDatasetH>(nullptr, [&]() -> GDALDatasetH {
    FillOptions chosen = required(options, "options");
    set_source(chosen.source, source, source_dataset);
    set_output(chosen.output, output);
    refuse_if(chosen.output.name.empty() && !chosen.output.format.empty(), "-of needs an output");
    return run_raster_job(chosen.output, chosen.resources, progress, progress_data,
                          std::bind_front(fill_surface, chosen));
  });
}
