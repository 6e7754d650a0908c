// Pixel space: rectangles of pixels, and the map between pixels and coordinates.
#pragma once

#include <cstdint>

#include "core/common/box.h"
#include "core/common/portable.h"

namespace spt {

/// The six coefficients of a GDAL geotransform, in GDAL's order.
struct Affine {
  double x0 = 0, xx = 1, xy = 0;
  double y0 = 0, yx = 0, yy = 1;

  /// The order of the operations is GDAL's: it decides the pixel of a vertex on an edge.
  SPT_PORTABLE Point operator()(Point p) const {
    return {x0 + p.x * xx + p.y * xy, y0 + p.x * yx + p.y * yy};
  }
  bool operator==(const Affine&) const = default;
};

/// The box of a box's image. It is everything if a corner's image is not finite.
inline Box bounds_of(const Box& box, const Affine& affine) {
  Box bounds;
  for (const double x : {box.x.min, box.x.max}) {
    for (const double y : {box.y.min, box.y.max}) {
      if (!is_finite(affine({x, y}))) return Box::everything();
      bounds.add(affine({x, y}));
    }
  }
  return bounds;
}

/// The pixels with left <= column < right and top <= row < bottom.
struct Window {
  int left = 0, top = 0, right = 0, bottom = 0;

  SPT_PORTABLE int width() const { return right - left; }
  SPT_PORTABLE int height() const { return bottom - top; }
  SPT_PORTABLE std::size_t area() const {
    return static_cast<std::size_t>(width()) * static_cast<std::size_t>(height());
  }
  SPT_PORTABLE bool holds(std::int64_t column, std::int64_t row) const {
    return column >= left && column < right && row >= top && row < bottom;
  }
  Box box() const { return {{1.0 * left, 1.0 * right}, {1.0 * top, 1.0 * bottom}}; }
};

/// The pixels of `window` that a box meets, or else the nearest. Neither may be empty.
inline Window nearest_part(const Window& window, const Box& pixels) {
  const auto within = [](double at, int low, int high) {
    return static_cast<int>(std::clamp<double>(std::floor(at), low, high - 1));
  };
  return {within(pixels.x.min, window.left, window.right),
          within(pixels.y.min, window.top, window.bottom),
          within(pixels.x.max, window.left, window.right) + 1,
          within(pixels.y.max, window.top, window.bottom) + 1};
}

/// A whole raster. The pixel rules always work on this, so every window gets the same pixels.
struct Grid {
  int width = 0;
  int height = 0;
  Affine to_pixel;
};

}  // namespace spt
