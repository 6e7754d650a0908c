// How much of the machine a burn uses: threads, memory and the GPU.
#pragma once

#include "core/burn/burner.h"
#include "lib/burn/options.h"

namespace spt::apps {

struct Resources {
  unsigned threads = 1;
  std::size_t tile_bytes = 0;
  burn::Tuning tuning;

  /// With -device gpu, this starts CUDA, so that it does while the source is opened.
  static Resources of(const BurnOptions& options);
};

/// With -device auto, starts CUDA now if that many points are certain to be worth it, and says
/// whether they are.
bool start_gpu_early(const BurnOptions& options, const Resources& resources, std::uint64_t points);

/// Starts CUDA if the options, or they and the root of a local triple, show that it will be needed.
/// It then starts while GDAL registers its drivers and PROJ opens its database.
void start_gpu_before_gdal(const BurnOptions& options);

/// With -device auto, turns to the GPU if it was `started_early`, or once the CPU's pace shows that
/// the rest would take longer than getting the GPU ready.
burn::GpuOffer offer_gpu(const BurnOptions& options, const Resources& resources,
                         bool started_early);

}  // namespace spt::apps
