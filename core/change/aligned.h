// Scratch memory for vector code.
#pragma once

#include <cstdint>
#include <vector>

#include "core/common/pages.h"
#include "core/common/portable.h"

namespace spt::change {

/// Grows `scratch` if need be, and returns `count` of its numbers from the start of a cache line.
inline double* aligned_in(std::vector<double>& scratch, std::size_t count) {
  if (scratch.size() < count + kCacheLine) scratch.resize(count + kCacheLine);
  return reinterpret_cast<double*>(
      round_up(reinterpret_cast<std::uintptr_t>(scratch.data()), kCacheLine));
}

}  // namespace spt::change
