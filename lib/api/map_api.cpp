// The C API's maps.
#include "lib/api/endpoints.h"
#include "lib/map/map_driver.h"
#include "lib/map/picture.h"

using namespace spt;
using namespace spt::api;

struct SPTMapOptions : MapOptions {
  std::vector<DatasetRef> further_sources;
};

void SPTRegisterMapDriver() {
  guarded(false, [] {
    register_map_driver();
    return true;
  });
}

SPTMapOptions* SPTMapOptionsNew(CSLConstList arguments) {
  return new_options<SPTMapOptions>(arguments);
}

void SPTMapOptionsFree(SPTMapOptions* options) {
  delete options;
}

CPLErr SPTMapOptionsAddSource(SPTMapOptions* options, const char* path, GDALDatasetH dataset) {
  return api_call(CE_Failure, [&] {
    required(options, "options").further_sources.push_back(input_of(path, dataset, "path"));
    return CE_None;
  });
}

GDALDatasetH SPTMap(const char* output, const char* source, GDALDatasetH source_dataset,
                    const SPTMapOptions* options, GDALProgressFunc progress, void* progress_data) {
  return api_call<GDALDatasetH>(nullptr, [&] {
    MapOptions chosen = required(options, "options");
    set_sources(chosen.source, source, source_dataset, options->further_sources);
    set_output(chosen.output, output);
    refuse_if(chosen.output.name.empty() && !chosen.output.format.empty(), "-of needs an output");
    return run_raster_job(chosen.output, chosen.resources, progress, progress_data,
                          std::bind_front(draw_map, chosen));
  });
}
