// The C API's coordinate transformation.
#include "lib/api/boundary.h"
#include "lib/transform/array_transformer.h"

struct SPTTransformer : spt::ArrayTransformer {
  using ArrayTransformer::ArrayTransformer;
};

using namespace spt;
using namespace spt::api;

SPTTransformer* SPTTransformerNew(CSLConstList arguments) {
  return api_call<SPTTransformer*>(nullptr, [&] {
    return new SPTTransformer(parse_options<TransformOptions>(to_arguments(arguments)));
  });
}

void SPTTransformerFree(SPTTransformer* transformer) {
  delete transformer;
}

CPLErr SPTTransform(SPTTransformer* transformer, size_t count, const double* x, const double* y,
                    double* out_x, double* out_y, GDALProgressFunc progress, void* progress_data) {
  return api_call(CE_Failure, [&] {
    SPTTransformer& chosen = required(transformer, "transformer");
    if (count == 0) return CE_None;
    Reporter reporter(progress, progress_data);
    chosen.run_in_host_memory({count, &required(x, "x"), &required(y, "y"),
                               &required(out_x, "out_x"), &required(out_y, "out_y")},
                              reporter.progress());
    return CE_None;
  });
}

CPLErr SPTTransformOnGPU(SPTTransformer* transformer, size_t count, const double* x,
                         const double* y, double* out_x, double* out_y, void* stream,
                         GDALProgressFunc progress, void* progress_data) {
  return api_call(CE_Failure, [&] {
    SPTTransformer& chosen = required(transformer, "transformer");
    if (count == 0) return CE_None;
    Reporter reporter(progress, progress_data);
    chosen.run_in_gpu_memory({count, &required(x, "x"), &required(y, "y"),
                              &required(out_x, "out_x"), &required(out_y, "out_y")},
                             stream, reporter.progress());
    return CE_None;
  });
}
