#include "lib/api/boundary.h"

#include <mutex>

#include "driver/registration.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/watched_files.h"

namespace spt::api {

GDALDatasetH open_result(const std::string& path, unsigned kind) {
  const ErrorTrap trap;
  GDALDatasetUniquePtr dataset(GDALDataset::Open(path.c_str(), kind | GDAL_OF_VERBOSE_ERROR));
  if (!dataset) trap.check(path + " is written, but cannot be opened", false);
  return dataset.release();
}

void Reporter::report(double done, const char* notice) {
  // A call into Python or a GUI is dear, and blocks end thousands of times a second.
  constexpr std::chrono::milliseconds kPause{20};
  constexpr double kStep = 0.005;
  if (function_ == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  const bool is_news = notice != nullptr || done >= done_ + kStep || (done >= 1 && done_ < 1);
  if (!is_news && (done_ >= 1 || now < last_call_ + kPause)) return;
  last_call_ = now;
  done_ = std::max({done_, done, 0.0});
  // At 1 the output has been committed, and it is too late to stop.
  if (function_(done_, notice, data_) == 0 && done_ < 1) throw Cancelled();
}

Progress Reporter::progress() {
  return [this](double done) { report(done, nullptr); };
}

Notify Reporter::notify(bool quiet) {
  return [this, quiet](const std::string& notice) {
    if (!quiet) report(done_, notice.c_str());
  };
}

}  // namespace spt::api

const char* SPTVersion() {
  return SPT_VERSION;
}

void SPTRegister() {
  static std::mutex mutex;
  spt::guarded(false, [] {
    const std::lock_guard lock(mutex);
    const bool is_first = GDALGetDriverCount() == 0;
    spt::driver::register_driver();
    if (is_first) GDALAllRegister();
    SPTRegisterMapDriver();
    spt::WatchedFiles::install();
    return true;
  });
}
