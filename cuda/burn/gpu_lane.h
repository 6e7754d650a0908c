// One host thread's work for the GPU: it streams blocks into a batch, and launches the kernels when
// the batch is full. Copying overlaps with the thread's reading, and with other lanes' kernels.
#pragma once

#include "core/burn/backend.h"
#include "cuda/burn/gpu_measurer.h"

namespace spt::cuda {

class GpuLane : public burn::Lane {
 public:
  /// `canvas` is in device memory, and changes from tile to tile. With `take_runs` it needs no
  /// arrays, but every drawing must measure its features and rank their hits by weight.
  GpuLane(const burn::Canvas& canvas, const burn::Tuning& tuning, burn::TakeRuns take_runs = {});

  std::uint8_t* room_for_points(std::size_t bytes) override;
  void draw(const burn::Drawing& drawing, const burn::BlockToDraw& block,
            const Checkpoint& checkpoint) override;
  burn::LaneReport finish(const Checkpoint& checkpoint) override;

  Launcher& launcher() { return launcher_; }

 private:
  bool needs_marks(const burn::Drawing& drawing, bool has_rings) const;
  bool can_join_batch(const burn::Drawing& drawing, const burn::BlockToDraw& block) const;
  /// Appends to the device memory of the batch, and pads it to a multiple of 16 bytes.
  const void* append(const void* source, std::size_t bytes);
  template <typename T>
  const T* append_table(std::vector<T>& table);
  template <typename T>
  const T* append_array(const T* values, std::size_t count);
  void add_block(const burn::BlockToDraw& block);
  void launch_batch(const Checkpoint& checkpoint);
  void make_ring_arrays(Batch& batch);
  const burn::GroundNode* on_device(const burn::GroundLattice& lattice);
  void draw_with_marks(Batch batch, const Checkpoint& checkpoint);
  Counters* counters() const { return memory_.as<Counters>(); }

  const burn::Canvas& canvas_;
  burn::Tuning tuning_;
  Launcher launcher_;
  GpuMeasurer measurer_;
  burn::LaneReport report_;

  DeviceMemory memory_;  ///< The counters, then the queue.
  DeviceMemory batch_memory_;
  DeviceMemory part_memory_;
  DeviceMemory ring_memory_;
  DeviceMemory mark_memory_;
  DeviceMemory sort_memory_;
  std::size_t mark_room_ = 0;
  DeviceMemory ground_memory_;
  const burn::GroundNode* sent_ground_ = nullptr;  ///< The host's nodes that it holds.

  const std::uint8_t* staged_room_ = nullptr;

  // The batch so far.
  const burn::Drawing* drawing_ = nullptr;
  const source::Repairs* repairs_ = nullptr;
  std::size_t sent_bytes_ = 0;
  std::size_t needed_bytes_ = 0;  ///< Includes the tables, which are sent last.
  std::uint32_t point_count_ = 0;
  std::uint32_t part_count_ = 0;
  bool has_rings_ = false;
  std::vector<BlockTask> blocks_;
  std::vector<StripTask> strips_;
  std::vector<StripTask> estimated_strips_;
  std::vector<burn::PartTable> part_tables_;
  std::vector<double> z_;
};

}  // namespace spt::cuda
