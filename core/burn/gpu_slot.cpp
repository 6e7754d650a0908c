#include "core/burn/gpu_slot.h"

namespace spt::burn {

Backend* GpuSlot::join(const Canvas& canvas, double cpu_seconds_left) {
  if (tile_begun_) return backend_.get();
  std::unique_lock lock(mutex_, std::defer_lock);
  if (has_joined_) lock.lock();
  if (!(lock || lock.try_lock()) || !offer_.poll) return nullptr;
  if (tile_begun_) return backend_.get();
  try {
    if (!backend_) {
      GpuStatus status = offer_.poll(cpu_seconds_left);
      backend_ = std::move(status.backend);
      starting_ = status.starting || backend_;
      if (!backend_) return nullptr;
      name_ = backend_->name();
    }
    backend_->begin_tile(canvas);
  } catch (const DeviceError& error) {
    if (offer_.required) throw;
    give_up(error);
    return nullptr;
  }
  starting_ = false;
  has_joined_ = tile_begun_ = true;
  return backend_.get();
}

PackedFlags GpuSlot::end_tile(bool host_is_blank) {
  return tile_begun_.exchange(false) ? backend_->end_tile(host_is_blank) : PackedFlags();
}

void GpuSlot::give_up(const DeviceError& error) {
  failure_ = error.what();
  offer_.poll = nullptr;
  starting_ = tile_begun_ = false;
  backend_.reset();
}

}  // namespace spt::burn
