// The canvas in host memory: its storage, merging another device's canvas into it, and turning it
// into the cells of a raster.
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
using PackedFlags = std::span<const std::uint64_t>;

/// Merges a run of pixels of a canvas of the same shape, from pixel `first`.
void merge_pixels(const Canvas& canvas, std::size_t first, PackedFlags reached,
                  const std::uint64_t* words);

/// A canvas in `room` for one part of `whole`, which has no words. Nothing if the part is blank.
std::optional<Canvas> unpack(const Canvas& whole, PackedFlags flags, const Window& part,
                             std::vector<std::uint8_t>& room);

bool any_reached(const Canvas& canvas, const Window& part);
void erase(const Canvas& canvas, const Window& part);

/// How one band of a raster follows from a canvas.
struct BandRecipe {
  int canvas_band = 0;
  CellType cell;
  /// The value for a cover canvas, or a factor for a sum.
  std::optional<CellValue> constant;
  bool mean = false;
  /// Whether the cell's earlier value takes part in a sum, a minimum, a maximum or a first.
  bool keeps_earlier = false;
  /// An earlier cell with this value holds nothing, and takes no part.
  std::optional<double> vacant;
};

/// Changes the cells of `part` that the canvas reached. `cells` starts at its top left corner, and
/// has `stride` cells from one row to the next. Returns whether the cells' type could not hold some
/// sum, or some value of a canvas of another type.
bool resolve(const Canvas& canvas, const BandRecipe& recipe, const Window& part,
             std::uint8_t* cells, std::size_t stride);

}  // namespace spt::burn
