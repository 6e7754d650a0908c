// The C API's merge.
#include "driver/vsi_storage.h"
#include "lib/api/boundary.h"
#include "lib/merge/merge.h"

struct SPTMergeOptions {
  spt::apps::MergeOptions parsed;
};

using namespace spt;
using namespace spt::api;

SPTMergeOptions* SPTMergeOptionsNew(CSLConstList arguments) {
  return entered<SPTMergeOptions*>(nullptr, [&] {
    return new SPTMergeOptions{apps::MergeOptions::parse_without_paths(to_arguments(arguments))};
  });
}

void SPTMergeOptionsFree(SPTMergeOptions* options) {
  delete options;
}

GDALDatasetH SPTMerge(const char* output, int count, const char* const* paths,
                      const GDALDatasetH* datasets, const SPTMergeOptions* options,
                      GDALProgressFunc progress, void* progress_data) {
  return entered<GDALDatasetH>(nullptr, [&] {
    apps::MergeOptions chosen = required(options, "options").parsed;
    chosen.output = &required(output, "output");
    if (count < 1) throw UsageError(chosen.output, ": give at least one input");
    for (int i = 0; i < count; ++i) {
      if (datasets != nullptr && datasets[i] != nullptr) {
        GDALDataset* dataset = GDALDataset::FromHandle(datasets[i]);
        chosen.inputs.push_back({name_of(*dataset), dataset});
      } else {
        const char* path = paths != nullptr ? paths[i] : nullptr;
        chosen.inputs.push_back({&required(path, cat("paths[", i, ']'))});
      }
    }
    Reporter reporter(progress, progress_data);
    const std::string location = driver::anchored(chosen.output);
    apps::merge_vectors(chosen, reporter.progress());
    return open_result(location, GDAL_OF_VECTOR);
  });
}
