// Takes a strip of map coordinates to pixel space with SIMD, and finds the vertices worth a closer
// look.
#pragma once

#include "core/burn/drawing.h"
#include "core/format/point_codec.h"

namespace spt::burn {

/// One bit for each point of a strip.
struct StripMask {
  std::uint64_t words[format::kStripPoints / 64];

  bool test(std::uint32_t point) const { return (words[point / 64] >> point % 64 & 1) != 0; }
};

/// Transforms the first `count` points of `strip` in place, and returns how many are not drawable.
/// Sets a point's bit in `moved` unless it is drawable and in the pixel of the point before it.
std::uint32_t to_pixel_space(const Affine& to_pixel, std::uint32_t count, format::Strip& strip,
                             StripMask& moved);

}  // namespace spt::burn
