// The canvas in host memory: its storage, and merging another device's pixels into it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/burn/canvas.h"
#include "core/common/pages.h"

namespace spt::burn {

/// Memory for canvases of up to a given size.
class CanvasMemory {
 public:
  CanvasMemory(const PixelLayout& layout, int bands, std::size_t pixels_per_band);

  /// The previous canvas must have been erased.
  Canvas canvas(const Window& window) const;

 private:
  PixelLayout layout_;
  int bands_;
  HostArray<std::uint8_t> reached_;
  HostArray<std::uint64_t> words_;
};

/// A canvas's `reached` flags at one bit a pixel, as a GPU sends them back.
using PackedFlags = std::shared_ptr<const std::uint64_t[]>;

/// Merges a run of pixels of a canvas of the same shape, from pixel `first`.
void merge_pixels(const Canvas& canvas, std::size_t first, std::span<const std::uint64_t> reached,
                  const std::uint64_t* words);

/// Merges the words of one pixel into those of another.
void merge_words(const PixelLayout& layout, std::uint64_t* ours, const std::uint64_t* theirs);

bool any_set(const std::uint8_t* flags, std::size_t count);
void erase(const Canvas& canvas, const Window& part);

}  // namespace spt::burn
