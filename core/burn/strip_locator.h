// Finds where the points of a block lie in pixel space, a strip at a time, on the CPU.
#pragma once

#include "core/burn/backend.h"
#include "core/burn/pixel_strip.h"

namespace spt::burn {

class StripLocator {
 public:
  /// Decodes a strip and takes it to the map. The result lasts until the next call.
  format::Strip& on_map(const BlockToDraw& block, std::uint32_t strip);

  /// Finds the pixels of a block that has an estimate. Its strips come in order, and the pixel
  /// before each one's first is the last of the one before. Returns false if a point has no pixel
  /// that an int can hold. The whole block must then be located exactly. A segment that passes well
  /// clear of `window` may have its ends a pixel off, and count as no move.
  bool find_pixels(const BlockToDraw& block, const Affine& to_pixel, const Window& window,
                   std::uint32_t strip);

  // What find_pixels() has found. See compare_pixels().
  PixelStrip pixels{};
  StripMask moved{};
  StripMask leapt{};

 private:
  bool settle_doubts(const BlockToDraw& block, const Affine& to_pixel, std::uint32_t strip,
                     const StripMask& doubtful);

  format::Strip strip_{};
};

}  // namespace spt::burn
