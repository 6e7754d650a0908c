// The second plugin. It adds the raster driver SPTMAP, and subcommands to `gdal vector`.
#include "driver/gdal_versions.h"
#include "lib/api/gdal_spt.h"

#if SPT_GDAL_AT_LEAST(3, 11)
#include "apps/gdal_command/gpu_burn.h"
#include "apps/gdal_command/gpu_zonal.h"

namespace {

template <typename Algorithm>
void declare() {
  const std::vector<std::string> path = {"vector", Algorithm::kName};
  GDALGlobalAlgorithmRegistry& registry = GDALGlobalAlgorithmRegistry::GetSingleton();
  if (!registry.HasDeclaredSubAlgorithm(path))
    registry.DeclareAlgorithm(path, [] { return std::make_unique<Algorithm>(); });
}

}  // namespace
#endif

// NOLINTNEXTLINE(readability-identifier-naming): GDAL derives this name from the file's.
extern "C" SPT_API void GDALRegister_GPUBurn() {
  if (GDAL_CHECK_VERSION("The gpu-burn plugin") == 0) return;
  SPTRegisterMapDriver();
#if SPT_GDAL_AT_LEAST(3, 11)
  declare<spt::GpuBurn>();
  declare<spt::GpuZonal>();
#endif
}
