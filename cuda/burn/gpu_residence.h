// Keeps blocks in the GPU's memory from one drawing to the next.
#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "core/burn/backend.h"
#include "cuda/burn/batch.h"

namespace spt::cuda {

/// A block that has been sent. Its pointers lead into the GPU's memory.
struct SentBlock : burn::KeptBlock {
  BlockTask task{};
  burn::PartTable parts;
  std::vector<std::uint32_t> parts_before;  ///< For each strip, within the block.
  bool has_rings = false;
};

/// The lanes of one backend may use it at once.
class GpuResidence : public burn::Residence {
 public:
  /// All residences of the process together hold at most `most_bytes`.
  explicit GpuResidence(std::size_t most_bytes) : most_bytes_(most_bytes) {}
  GpuResidence(const GpuResidence&) = delete;
  GpuResidence& operator=(const GpuResidence&) = delete;
  ~GpuResidence() override;

  /// Null if there is no more. `bytes` is a multiple of 16.
  std::uint8_t* room(std::size_t bytes);
  /// Its bytes must have arrived, since any lane may draw it from now on.
  void keep(const format::BlockEntry* entry, SentBlock block);
  const SentBlock* find(const format::BlockEntry* entry);

 private:
  std::size_t most_bytes_;
  std::mutex mutex_;
  std::deque<DeviceMemory> slabs_;
  std::size_t used_bytes_ = 0;  ///< Of the last slab.
  std::size_t held_bytes_ = 0;
  std::unordered_map<const format::BlockEntry*, SentBlock> blocks_;
};

}  // namespace spt::cuda
