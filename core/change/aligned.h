// Memory for vector code.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

#include "core/common/portable.h"

namespace spt::change {

inline constexpr std::size_t kCacheLine = 64;

/// Grows `scratch` if need be, and returns `count` of its numbers from the start of a cache line.
inline double* aligned_in(std::vector<double>& scratch, std::size_t count) {
  if (scratch.size() < count + kCacheLine) scratch.resize(count + kCacheLine);
  return reinterpret_cast<double*>(
      round_up(reinterpret_cast<std::uintptr_t>(scratch.data()), kCacheLine));
}

struct FreeBuffer {
  void operator()(void* memory) const { std::free(memory); }
};
template <typename T>
using Buffer = std::unique_ptr<T[], FreeBuffer>;

/// Not initialised, so it takes memory only as it is written. A large one asks for huge pages,
/// which are several times as fast to touch for the first time.
template <typename T>
Buffer<T> make_buffer(std::size_t count) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const std::size_t alignment = count * sizeof(T) >= 4 * kHugePage ? kHugePage : kCacheLine;
  const std::size_t bytes = round_up(count * sizeof(T), alignment);
  Buffer<T> buffer(static_cast<T*>(std::aligned_alloc(alignment, bytes)));
  if (!buffer) throw std::bad_alloc();
  if (alignment == kHugePage) madvise(buffer.get(), bytes, MADV_HUGEPAGE);
  return buffer;
}

}  // namespace spt::change
