// The C API's fill.
#include "apps/api/boundary.h"
#include "apps/api/gdal_spt.h"
#include "apps/fill/fill.h"
#include "core/format/members.h"
#include "driver/vsi_storage.h"

struct SPTFillOptions {
  spt::apps::FillOptions parsed;
};

namespace spt::api {
namespace {

void set_fill_source(apps::BurnOptions& options, const char* path, GDALDatasetH dataset) {
  options.open_source = GDALDataset::FromHandle(dataset);
  options.source = dataset != nullptr ? name_of(*options.open_source) : &required(path, "source");
  if (dataset != nullptr && !options.open_options.empty())
    throw UsageError(options.source, " is open already, so -oo cannot apply to it");
  // A mapped file that is cut short raises SIGBUS, and a library may not take over that signal.
  if (dataset == nullptr && format::has_spt_extension(options.source))
    options.open_options.emplace_back("MMAP=NO");
}

void set_fill_output(apps::BurnOptions& options, const char* path) {
  if (same_name(options.format, "MEM") || same_name(options.format, "Memory")) {
    options.format.clear();
    return;
  }
  options.output = path != nullptr ? path : "";
  if (options.output.empty() && !options.format.empty()) throw UsageError("-of needs an output");
  if (options.output.starts_with("/vsistdout"))
    throw UsageError(options.output,
                     " cannot be opened afterwards. Write to /vsimem/, and copy that");
}

}  // namespace
}  // namespace spt::api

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
    const apps::BurnOptions& common = chosen.common;
    api::set_fill_source(chosen.common, source, source_dataset);
    api::set_fill_output(chosen.common, output);
    // Another thread may change the working folder before the output is opened again.
    const std::string location = common.output.empty() ? "" : driver::anchored(common.output);
    api::Reporter reporter(progress, progress_data);
    apps::FillResult result =
        apps::fill_surface(chosen, reporter.progress(), reporter.notify(common.quiet));
    reporter.notify(!common.timing)(result.as_json());
    return result.in_memory ? result.in_memory.release()
                            : api::open_result(location, GDAL_OF_RASTER);
  });
}
