// The C API's merge.
#include "driver/vsi_storage.h"
#include "lib/api/endpoints.h"
#include "lib/merge/merge.h"

struct SPTMergeOptions : spt::MergeOptions {};

using namespace spt;
using namespace spt::api;

SPTMergeOptions* SPTMergeOptionsNew(CSLConstList arguments) {
  return new_options<SPTMergeOptions>(arguments);
}

void SPTMergeOptionsFree(SPTMergeOptions* options) {
  delete options;
}

GDALDatasetH SPTMerge(const char* output, int count, const char* const* paths,
                      const GDALDatasetH* datasets, const SPTMergeOptions* options,
                      GDALProgressFunc progress, void* progress_data) {
  return api_call<GDALDatasetH>(nullptr, [&] {
    MergeOptions chosen = required(options, "options");
    chosen.output = &required(output, "output");
    if (count < 1) throw UsageError(chosen.output, ": give at least one input");
    for (int i = 0; i < count; ++i) {
      chosen.inputs.push_back(input_of(paths != nullptr ? paths[i] : nullptr,
                                       datasets != nullptr ? datasets[i] : nullptr,
                                       cat("paths[", i, ']')));
    }
    Reporter reporter(progress, progress_data);
    const std::string location = driver::anchored(chosen.output);
    merge_vectors(chosen, reporter.progress(), reporter.notify(chosen.resources.quiet));
    return open_result(location, GDAL_OF_VECTOR);
  });
}
