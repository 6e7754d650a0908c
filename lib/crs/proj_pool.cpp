#include "lib/crs/proj_pool.h"

#include "core/common/error.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/own_thread.h"

namespace spt::apps {
namespace {

burn::Transformer as_transformer(std::shared_ptr<OGRCoordinateTransformation> made) {
  return [proj = std::move(made)](double* x, double* y, std::size_t count) {
    const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
    std::vector<int> succeeded(count);
    // PROJ 9.1 turns NaN into the origin in some projections.
    std::vector<bool> was_finite(count);
    for (std::size_t i = 0; i < count; ++i) was_finite[i] = is_finite({x[i], y[i]});
    proj->Transform(static_cast<int>(count), x, y, nullptr, nullptr, succeeded.data());
    for (std::size_t i = 0; i < count; ++i) {
      if (!was_finite[i] || succeeded[i] == 0 || !is_finite({x[i], y[i]})) x[i] = y[i] = kNaN;
    }
  };
}

}  // namespace

ProjPool::Made ProjPool::make() {
  std::unique_lock lock(mutex_);
  const Crs from = copy_crs(from_.get());
  const Crs to = copy_crs(to_.get());
  lock.unlock();
  const ErrorTrap trap;
  Made made(OGRCreateCoordinateTransformation(from.get(), to.get()));
  if (!made) {
    throw UsageError("PROJ knows no transformation from ", describe(from.get()), " to ",
                     describe(to.get()),
                     ". If the source's CRS is wrong, give the right one with -s_srs");
  }
  made->SetEmitErrors(false);
  return made;
}

burn::Transformer ProjPool::make_for_this_thread() {
  return as_transformer(make());
}

burn::Transformer ProjPool::lend() {
  Made taken;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    taken = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!taken) taken = make_on_own_thread([this] { return make(); });
  return as_transformer({taken.get(), [pool = shared_from_this(), taken](auto* /*returned*/) {
                           const std::lock_guard lock(pool->mutex_);
                           pool->idle_.push_back(taken);
                         }});
}

}  // namespace spt::apps
