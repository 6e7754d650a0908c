// A GPU that may join a burn at any moment, or never.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "core/burn/backend.h"

namespace spt::burn {

struct GpuStatus {
  bool starting = false;
  std::shared_ptr<Backend> backend;  ///< Null until it has started.
};

struct GpuOffer {
  /// Decides whether to start the GPU, and never waits for it. It is told how many seconds the CPU
  /// alone would still need, or zero before that is known. It throws DeviceError if there is no
  /// GPU. Without this function the GPU is left alone.
  std::function<GpuStatus(double seconds_left)> poll;
  /// Unless the GPU is required, the CPU draws while it starts, and takes over if it fails.
  bool required = false;
};

class GpuSlot {
 public:
  explicit GpuSlot(GpuOffer offer) : offer_(std::move(offer)) {}

  /// The backend with the tile begun, or null. From any thread; while one sets up its first tile,
  /// others get null. For later tiles they wait, since one block drawn by the CPU would cost a
  /// merge of two canvases.
  Backend* join(const Canvas& canvas, double cpu_seconds_left);
  /// Backend::end_tile(), if it joined.
  PackedFlags end_tile(bool host_is_blank);
  void give_up(const DeviceError& error);

  bool required() const { return offer_.required; }
  bool starting() const { return starting_; }
  const std::string& name() const { return name_; }
  const std::string& failure() const { return failure_; }

 private:
  GpuOffer offer_;
  std::mutex mutex_;
  std::shared_ptr<Backend> backend_;
  std::atomic<bool> starting_ = false;
  std::atomic<bool> tile_begun_ = false;
  std::atomic<bool> has_joined_ = false;
  std::string name_;
  std::string failure_;
};

}  // namespace spt::burn
