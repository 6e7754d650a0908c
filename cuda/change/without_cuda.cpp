// Stands in for this folder when there is no CUDA compiler. Then start() throws, and says so.
#include "cuda/change/backends.h"
#include "cuda/runtime/device.h"

namespace spt::cuda {

std::size_t spare_bytes() {
  start().get();
  return 0;
}

std::unique_ptr<change::PixelBackend> make_gpu_pixels(const change::PanelLayout& /*layout*/,
                                                      std::size_t /*slots*/, unsigned /*threads*/) {
  start().get();
  return nullptr;
}

std::unique_ptr<change::WindowBackend> make_gpu_window(const change::BankLayout& /*layout*/) {
  start().get();
  return nullptr;
}

}  // namespace spt::cuda
