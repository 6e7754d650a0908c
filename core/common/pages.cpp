#include "core/common/pages.h"

#include <sys/mman.h>

#include <cstdlib>

namespace spt {

void prefer_huge_pages(void* memory, std::size_t bytes) {
  const auto start = reinterpret_cast<std::uintptr_t>(memory);
  const std::size_t lead = round_up(start, kHugePage) - start;
  if (bytes < lead + kHugePage) return;
  madvise(static_cast<char*>(memory) + lead, (bytes - lead) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

std::shared_ptr<void> allocate_pages(std::size_t bytes, Contents contents) {
  // The heap reuses what was freed, which saves the system's clearing of fresh pages.
  const bool zeroed = contents == Contents::zeros;
  if (bytes < (zeroed ? kHugePage : 4 * kHugePage)) {
    bytes = round_up(greater<std::size_t>(bytes, 1), kCacheLine);
    void* memory = zeroed ? std::calloc(bytes, 1) : std::aligned_alloc(kCacheLine, bytes);
    if (memory == nullptr) throw std::bad_alloc();
    return {memory, std::free};
  }
  const std::size_t mapped = bytes + kHugePage;  // With room to start at a huge page.
  void* map = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (map == MAP_FAILED) throw std::bad_alloc();
  auto* start = reinterpret_cast<void*>(round_up(reinterpret_cast<std::uintptr_t>(map), kHugePage));
  madvise(start, bytes, MADV_HUGEPAGE);
  return {start, [=](void*) { munmap(map, mapped); }};
}

}  // namespace spt
