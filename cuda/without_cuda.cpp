// Stands in for all of this folder when there is no CUDA compiler.
#include "cuda/burn/gpu_backend.h"
#include "cuda/change/backends.h"
#include "cuda/fill/gpu_machine.h"
#include "cuda/project/point_worker.h"
#include "cuda/runtime/device.h"

namespace spt::cuda {
namespace {

[[noreturn]] void refuse() {
  throw DeviceError("this build of gdal-spt is CPU-only. Install CUDA 12 or later and build again");
}

}  // namespace

std::shared_future<std::string> start() {
  std::packaged_task<std::string()> never([]() -> std::string { refuse(); });
  never();
  return never.get_future();
}

// clang-format off
std::string build_description() { return "CPU-only"; }
bool is_started() { return false; }
void settle_start() {}
std::size_t spare_bytes() { refuse(); }
std::unique_ptr<burn::Backend> make_burn_backend(unsigned, const burn::Tuning&) { refuse(); }
std::unique_ptr<burn::Lane> make_listing_lane(const burn::Canvas&, const burn::Tuning&,
                                              burn::TakeRuns) { refuse(); }
std::shared_ptr<burn::Residence> make_residence(std::size_t) { refuse(); }
std::unique_ptr<PointWorker> make_point_worker() { refuse(); }
std::unique_ptr<fill::Machine> make_fill_machine() { refuse(); }
std::unique_ptr<change::WindowBackend> make_gpu_window(const change::BankLayout&) { refuse(); }
std::unique_ptr<change::PixelBackend> make_gpu_pixels(const change::PanelLayout&, std::size_t,
                                                      unsigned) { refuse(); }
// clang-format on

}  // namespace spt::cuda
