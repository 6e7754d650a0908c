// Finds the pixels of a block's vertices in single precision, straight from their packed integers.
//
// The centre rule asks only which pixel a vertex is in. Over a block, the way from stored
// coordinates to pixels is very nearly a cubic. So a cubic decides, unless its value is within
// `margin` of a pixel's edge. Those few vertices are transformed exactly.
//
// The margin is the sum of these bounds, in pixels.
//
// 1. The exact transformation is interpolated at 7 x 7 Chebyshev points of the block's box, widened
//    by half. The cubic differs from that interpolant by at most the magnitudes of the terms left
//    out, since no Chebyshev polynomial exceeds 1.
// 2. The interpolant differs from the transformation by at most twice the terms beyond its degree.
//    For an analytic function those fall geometrically. An estimate is made only if the terms of
//    degree 6 are under 2^-24 of the image's size, so each degree is some 28 times smaller than the
//    last, and all later ones add up to a fraction of degree 6. The margin takes 16 times degree 6.
//    A pole or a tear in the widened box makes those terms large, and a horizon fails a sample.
// 3. The exact path is not quite smooth: it rounds, and changes from chart to chart. That is under
//    2^-42 of the coordinates, or of the Earth's radius, and interpolation magnifies it under 5
//    times. The margin takes 8.
// 4. A packed integer is off the coordinate by its residual, which the slope carries into pixels.
// 5. A term of the cubic meets at most 14 roundings to float: 3 in each of its 3 factors u or v, 1
//    in its own factor, and 4 in Horner's rule. The margin takes 16 times 2^-24 of all factors.
#pragma once

#include <optional>

#include "core/burn/drawing.h"
#include "core/format/point_codec.h"
#include "core/project/transformer.h"

namespace spt::burn {

struct alignas(16) PixelEstimate {
  static constexpr int kDegree = 3;
  static constexpr int kTerms = 10;

  struct Axis {
    /// In the order of ChebyshevSeries::to_powers(). Their value counts pixels from `first_pixel`.
    float factors[kTerms];
    std::int32_t first_pixel;
    /// A value is trusted if it is no further than this from the middle of a pixel.
    float trusted;
    // The cubics take u and v, each (coordinate - centre) * scale. With `on_grid`, both are in
    // the units of StripOnGrid.
    double centre;
    std::int32_t centre_on_grid;
    float scale;
  };
  Axis x;
  Axis y;
  /// Whether the packed integers serve. Otherwise the coordinates must be decoded in full.
  bool on_grid;
};

/// `box` holds the block's finite points. There is no estimate if it would not repay its making, or
/// leave over one vertex in 30 to the exact path. `to_map` is null if the points are on the map.
/// `earth_radius` is in the map's units.
std::optional<PixelEstimate> estimate_pixels(const format::PointView& points, const Box& box,
                                             const project::Transformer* to_map,
                                             const Affine& to_pixel, double earth_radius);

/// No estimated pixel is further than this from the grid's origin, so differences fit an int.
inline constexpr double kMostEstimatedPixel = 0x1p29;

}  // namespace spt::burn
