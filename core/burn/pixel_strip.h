// Takes a strip of points to pixel space with SIMD, exactly or by an estimate, and finds the
// vertices worth a closer look.
#pragma once

#include "core/burn/estimate.h"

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

/// The pixels of a strip's points. Each array has room for the pixel before its first.
struct alignas(64) PixelStrip {
  static constexpr std::size_t kLead = 16;  ///< A whole vector, to keep the rest aligned.
  std::int32_t column_room[kLead + format::kStripPoints];
  std::int32_t row_room[kLead + format::kStripPoints];

  std::int32_t* columns() { return column_room + kLead; }
  std::int32_t* rows() { return row_room + kLead; }
};

/// Decodes a strip and estimates its pixels. Those with a bit in `doubtful` must be found exactly.
/// Returns whether there are any.
bool estimate_strip(const PixelEstimate& estimate, const format::PointView& points,
                    std::uint32_t strip, PixelStrip& out, StripMask& doubtful);

/// Estimates where all the points lie, in pixels from each axis's `first_pixel`. The arrays have
/// room for whole strips. Returns false unless all are finite and near.
bool estimate_places(const PixelEstimate& estimate, const format::PointView& points, float* x,
                     float* y);

/// Compares each of `count` pixels with the one before. A bit of `moved` says that they differ, and
/// one of `leapt` that they are not even neighbours.
void compare_pixels(PixelStrip& pixels, std::uint32_t count, StripMask& moved, StripMask& leapt);

/// Sets the bit of each of `count` pixels unless it and the one before lie beyond the same side of
/// `window`, by more than an estimate can be wrong.
void find_near(PixelStrip& pixels, std::uint32_t count, const Window& window, StripMask& near);

}  // namespace spt::burn
