// The C API's fill.
#include "lib/api/endpoints.h"
#include "lib/fill/fill.h"

struct SPTFillOptions {
  spt::apps::FillOptions parsed;
};

SPTFillOptions* SPTFillOptionsNew(CSLConstList arguments) {
  using namespace spt;
  return api::entered<SPTFillOptions*>(nullptr, [&] {
    return new SPTFillOptions{apps::FillOptions::parse_without_paths(api::to_arguments(arguments))};
  });
}

void SPTFillOptionsFree(SPTFillOptions* options) {
  delete options;
}

GDALDatasetH SPTFill(const char* output, const char* source, GDALDatasetH source_dataset,
                     const SPTFillOptions* options, GDALProgressFunc progress,
                     void* progress_data) {
  using namespace spt;
  return api::entered<GDALDatasetH>(nullptr, [&]() -> GDALDatasetH {
    apps::FillOptions chosen = api::required(options, "options").parsed;
    apps::BurnOptions& common = chosen.common;
    api::set_source(common, source, source_dataset);
    common.output = api::output_path(output, common.format);
    if (common.output.empty() && !common.format.empty()) throw UsageError("-of needs an output");
    const std::string location = api::location_of(common.output);
    api::Reporter reporter(progress, progress_data);
    apps::FillResult result =
        apps::fill_surface(chosen, reporter.progress(), reporter.notify(common.quiet));
    reporter.notify(!common.timing)(result.as_json());
    return api::hand_over(std::move(result.in_memory), location);
  });
}
