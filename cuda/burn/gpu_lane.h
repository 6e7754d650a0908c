// One host thread's work for the GPU: it streams blocks into a batch, and launches the kernels when
// the batch is full. Copying overlaps with the thread's reading, and with other lanes' kernels.
#pragma once

#include "core/burn/backend.h"
#include "cuda/burn/gpu_measurer.h"
#include "cuda/burn/gpu_residence.h"

namespace spt::cuda {

class GpuLane : public burn::Lane {
 public:
  /// `canvas` is in device memory, and changes from tile to tile. With `take_runs` it needs no
  /// arrays, but every drawing must measure its features and rank their hits by weight.
  GpuLane(const burn::Canvas& canvas, const burn::Tuning& tuning, burn::TakeRuns take_runs = {});

  std::uint8_t* room_for_points(std::size_t bytes) override;
  void draw(const burn::Drawing& drawing, const burn::BlockToDraw& block,
            const Checkpoint& checkpoint) override;
  const burn::KeptBlock* find_kept(const format::BlockEntry& entry) override;
  void draw_kept(const burn::Drawing& drawing, const burn::KeptBlock& block,
                 const Checkpoint& checkpoint) override;
  burn::LaneReport finish(const Checkpoint& checkpoint) override;

  void keep_blocks_in(GpuResidence* residence) { residence_ = residence; }
  Launcher& launcher() { return launcher_; }

 private:
  bool needs_marks(const burn::Drawing& drawing, bool has_rings) const;
  /// What decides whether a block can join a batch.
  struct Load {
    std::size_t bytes;  ///< Of the batch's memory.
    std::uint32_t points;
    bool has_parts;
    bool has_rings;
  };
  bool can_join_batch(const burn::Drawing& drawing, const Load& load) const;
  void begin_batch(const burn::Drawing& drawing, const Load& load, const Checkpoint& checkpoint);
  /// Sends bytes to `next_`, and pads them to a multiple of 16.
  const void* append(const void* source, std::size_t bytes);
  template <typename T>
  const T* append_table(std::vector<T>& table);
  template <typename T>
  const T* append_array(const T* values, std::size_t count);
  SentBlock send(const burn::BlockToDraw& block);
  void add_block(const SentBlock& block, const Load& load);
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

  GpuResidence* residence_ = nullptr;
  /// Sent to the residence, which gets them once they have arrived.
  std::vector<std::pair<const format::BlockEntry*, SentBlock>> to_keep_;

  // The batch so far.
  const burn::Drawing* drawing_ = nullptr;
  const source::Repairs* repairs_ = nullptr;
  std::uint8_t* next_ = nullptr;  ///< In the batch's memory, but for a block that is to be kept.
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
