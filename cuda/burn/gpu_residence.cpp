#include "cuda/burn/gpu_residence.h"

#include "cuda/burn/gpu_backend.h"

namespace spt::cuda {
namespace {

std::atomic<std::size_t>& bytes_of_all_residences() {
  static std::atomic<std::size_t> bytes = 0;
  return bytes;
}

}  // namespace

GpuResidence::~GpuResidence() {
  bytes_of_all_residences() -= held_bytes_;
}

std::uint8_t* GpuResidence::room(std::size_t bytes) {
  constexpr std::size_t kLeastSlab = 1 << 20;
  constexpr std::size_t kLargestSlab = 256 << 20;
  // For the canvases and the lanes, and for other programs.
  constexpr std::size_t kLeftFree = 1 << 30;
  const std::lock_guard lock(mutex_);
  if (slabs_.empty() || used_bytes_ + bytes > slabs_.back().size()) {
    const std::size_t size = std::max(bytes, std::clamp(held_bytes_, kLeastSlab, kLargestSlab));
    if (bytes_of_all_residences() + size > most_bytes_ ||
        DeviceMemory::free_bytes() < size + kLeftFree)
      return nullptr;
    DeviceMemory slab;
    slab.reserve(size);
    held_bytes_ += slab.size();
    bytes_of_all_residences() += slab.size();
    slabs_.push_back(std::move(slab));
    used_bytes_ = 0;
  }
  return slabs_.back().as<std::uint8_t>(std::exchange(used_bytes_, used_bytes_ + bytes));
}

void GpuResidence::keep(const format::BlockEntry* entry, SentBlock block) {
  const std::lock_guard lock(mutex_);
  blocks_.emplace(entry, std::move(block));
}

const SentBlock* GpuResidence::find(const format::BlockEntry* entry) {
  const std::lock_guard lock(mutex_);
  const auto found = blocks_.find(entry);
  return found != blocks_.end() ? &found->second : nullptr;
}

std::shared_ptr<burn::Residence> make_residence(std::size_t most_bytes) {
  return std::make_shared<GpuResidence>(most_bytes);
}

}  // namespace spt::cuda
