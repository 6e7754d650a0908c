// The GPU's backends for change detection. This needs no CUDA header, and exists in CPU-only builds
// too. Each function waits for start().
#pragma once

#include "core/change/pixels.h"
#include "core/change/window.h"

namespace spt::cuda {

/// The GPU's memory that nobody uses.
std::size_t spare_bytes();

/// Up to `threads` load panels, and each holds one in host memory.
std::unique_ptr<change::PixelBackend> make_gpu_pixels(const change::PanelLayout& layout,
                                                      std::size_t slots, unsigned threads);

std::unique_ptr<change::WindowBackend> make_gpu_window(const change::BankLayout& layout);

}  // namespace spt::cuda
