// Draws the passes of a map, and decides which device and how many threads each gets.
#pragma once

#include <mutex>

#include "core/burn/burner.h"
#include "lib/options/groups.h"
#include "lib/runtime/device.h"

namespace spt {

/// Layers with the selectors that give their features' looks, and what the GPU has kept of them.
struct Pass {
  std::vector<source::PlacedLayer> layers;
  std::shared_ptr<burn::Residence> residence{};  ///< Only an easel touches it.
};

/// Any number of threads may draw at once. Small drawings run side by side, and large ones take
/// turns with all the cores or the GPU.
class Easel {
 public:
  /// With `is_lasting`, many views will follow, and the GPU keeps the blocks that it is sent.
  Easel(const ResourceOptions& resources, const OpenOptions& open, bool is_lasting,
        std::shared_ptr<format::Storage> scratch, Notify notify);

  /// Starts the GPU now if drawing that many points will repay it.
  void expect(std::uint64_t points);

  /// The result has no canvas if no block reaches the window. `progress` may stop the work.
  struct Drawn {
    std::optional<burn::CanvasMemory> memory;
    burn::DrawnTile tile;
    std::uint64_t jumps = 0;  ///< Segments that cross the map in the place of the antimeridian.
  };
  /// Gives the pixel layout for the number of ranks.
  using LayoutFor = std::function<burn::PixelLayout(std::uint64_t)>;
  Drawn draw(Pass& pass, const burn::Drawing& drawing, const Window& window,
             const LayoutFor& layout_for, const Progress& progress);

  unsigned threads() const { return resources_.thread_count(); }
  bool has_used_gpu() const { return has_used_gpu_; }

 private:
  bool turns_to_gpu(std::uint64_t points);
  burn::GpuOffer offer_gpu(Pass& pass);

  ResourceOptions resources_;
  burn::Tuning tuning_;
  bool is_lasting_;
  std::shared_ptr<format::Storage> scratch_;
  Notify notify_;
  std::atomic<bool> has_used_gpu_ = false;

  std::timed_mutex turn_;  ///< Guards the rest.
  DeviceChoice device_;
  std::shared_ptr<burn::Backend> gpu_;
};

}  // namespace spt
