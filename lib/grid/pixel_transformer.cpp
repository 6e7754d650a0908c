#include "lib/grid/pixel_transformer.h"

#include <gdal_alg.h>

#include <mutex>

#include "lib/gdal/datasets.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/own_thread.h"

namespace spt {
namespace {

// A raster without bands that is placed as the output is, so that threads never touch the output.
struct StandIn {
  std::mutex mutex;
  GDALDatasetUniquePtr dataset;
  CPLStringList options;

  std::shared_ptr<void> make_transformer() {
    const std::lock_guard lock(mutex);
    const ErrorTrap trap;
    void* transformer = GDALCreateGenImgProjTransformer2(nullptr, dataset.get(), options.List());
    if (transformer == nullptr)
      trap.check("GDAL cannot build a transformer from -to and the raster's georeferencing", false);
    return {transformer, GDALDestroyGenImgProjTransformer};
  }
};

void copy_georeferencing(GDALDataset& from, StandIn& to) {
  const bool has_geotransform = geotransform_of(from).has_value();
  if (has_geotransform) Georeference::of(from).apply_to(*to.dataset);
  if (from.GetGCPCount() > 0)
    to.dataset->SetGCPs(from.GetGCPCount(), from.GetGCPs(), from.GetGCPSpatialRef());
  for (const char* domain : {"RPC", "GEOLOCATION"}) {
    if (from.GetMetadata(domain) != nullptr)
      to.dataset->SetMetadata(from.GetMetadata(domain), domain);
  }
  if (!has_geotransform && from.GetGCPCount() == 0 && from.GetMetadata("RPC") == nullptr) {
    to.options.SetNameValue("DST_METHOD", "NO_GEOTRANSFORM");
  }
}

}  // namespace

Transformation then_to_pixels(const Transformation& first, const Georeference& raster,
                              GDALDataset* existing, const std::vector<std::string>& options) {
  const auto stand_in = std::make_shared<StandIn>();
  stand_in->options = to_string_list(options);
  stand_in->dataset.reset(GetGDALDriverManager()->GetDriverByName("MEM")->Create(
      "", raster.width, raster.height, 0, GDT_Byte, nullptr));
  if (existing != nullptr) {
    copy_georeferencing(*existing, *stand_in);
  } else {
    raster.apply_to(*stand_in->dataset);
  }
  stand_in->make_transformer();  // Reports bad options now.
  const auto make = [first, stand_in]() -> project::HeightTransformer {
    return [before = first.make_height_transformer(),
            general = make_on_own_thread([&] { return stand_in->make_transformer(); })](
               double* x, double* y, double* heights, std::size_t count) {
      const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
      before(x, y, heights, count);
      std::vector<double> z(count);
      std::vector<int> succeeded(count);
      GDALGenImgProjTransform(general.get(), FALSE, static_cast<int>(count), x, y, z.data(),
                              succeeded.data());
      for (std::size_t i = 0; i < count; ++i) y[i] = succeeded[i] != 0 ? -y[i] : kNaN;
    };
  };
  return {Transformation::Kind::proj, {}, make};
}

}  // namespace spt
