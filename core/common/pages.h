// Host memory for large arrays. It is taken from the system only as it is written, and in huge
// pages where it can be, since those are several times as fast to touch for the first time.
#pragma once

#include <memory>
#include <vector>

#include "core/common/portable.h"

namespace spt {

inline constexpr std::size_t kCacheLine = 64;
inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

enum class Contents {
  zeros,     ///< From kHugePage bytes up, the memory starts at a huge page.
  anything,  ///< Quicker for a buffer that is made again and again. It starts at a cache line.
};

std::shared_ptr<void> allocate_pages(std::size_t bytes, Contents contents);

/// The same advice for memory that another library has allocated, and not yet touched.
void prefer_huge_pages(void* memory, std::size_t bytes);

template <typename T>
using HostArray = std::shared_ptr<T[]>;

template <typename T>
HostArray<T> host_array(std::size_t count, Contents contents = Contents::zeros) {
  return std::static_pointer_cast<T[]>(allocate_pages(count * sizeof(T), contents));
}

/// Grows `scratch` if need be, and returns `count` of its numbers from the start of a cache line.
inline double* aligned_in(std::vector<double>& scratch, std::size_t count) {
  if (scratch.size() < count + kCacheLine) scratch.resize(count + kCacheLine);
  return reinterpret_cast<double*>(
      round_up(reinterpret_cast<std::uintptr_t>(scratch.data()), kCacheLine));
}

}  // namespace spt
