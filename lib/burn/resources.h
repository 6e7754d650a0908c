// When a burn starts CUDA before it has drawn anything.
#pragma once

#include "core/format/reader.h"
#include "lib/burn/options.h"
#include "lib/runtime/device.h"

namespace spt {

/// What one core needs at least to draw the whole layer.
double least_drawing_seconds(const BurnOptions& options, const format::Layer& layer);

/// With -device auto, turns to the GPU now if the burn draws everything, which takes one core that
/// long, and so is certain to repay it.
void expect_drawing(const BurnOptions& options, double seconds, DeviceChoice& device);

/// Does that from the root of a local triple, so that CUDA starts while GDAL registers its drivers
/// and PROJ opens its database.
void start_gpu_before_gdal(const BurnOptions& options);

}  // namespace spt
