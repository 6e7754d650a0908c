// The immutable description of a burn: plain data that the CPU and the GPU both read.
#pragma once

#include <cstdint>

#include "core/common/box.h"
#include "core/common/cell.h"
#include "core/project/pipeline.h"

namespace spt::burn {

/// GDAL's six coefficients, in GDAL's order.
struct Affine {
  double x0 = 0, xx = 1, xy = 0;
  double y0 = 0, yx = 0, yy = 1;

  /// The order of the operations is GDAL's: it decides the pixel of a vertex on an edge.
  SPT_PORTABLE Point operator()(Point p) const {
    return {x0 + p.x * xx + p.y * xy, y0 + p.x * yx + p.y * yy};
  }
};

/// Pixels of the full grid: left <= column < right, top <= row < bottom.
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
};

/// The pixel rules always work on the full grid, so that every window of it gets the same pixels.
struct Grid {
  int width = 0;
  int height = 0;
  Affine to_pixel;
};

enum class LineRule : std::uint8_t {
  centre,   ///< GDAL's default: one pixel for each step along the major axis.
  touched,  ///< GDAL's ALL_TOUCHED.
  length,   ///< Every cell that a segment runs through, weighted by its length there.
};

/// How lengths are measured.
struct Metric {
  Affine from_pixel;      ///< To metres, or for an ellipsoid to radians.
  double semi_major = 0;  ///< Zero on a plane.
  double eccentricity_squared = 0;
  /// Each piece is rounded to a multiple of 2^this, so that sums are exact.
  int quantum_exponent = 0;
};

/// Each is independent of the order in which pixels arrive.
enum class Merge : std::uint8_t {
  cover,  ///< Only whether anything reached the pixel.
  last,
  first,
  min,
  max,
  sum,
};

/// What a canvas keeps for each pixel: one byte that says whether it was reached, and `words`
/// words.
struct PixelLayout {
  Merge merge = Merge::cover;
  int words = 0;
  CellType cell;  ///< Of the values for last, first, min and max.

  /// For last and first, each word is a rank above this many bits of the value. The highest rank
  /// wins in every word alike, so no lock has to hold them together.
  int payload_bits = 0;

  /// A sum is a fixed-point number: word i counts units of 2^(lowest_exponent + i limb_bits), and
  /// has room above limb_bits for every carry. Then come the optional words, in this order.
  int limbs = 0;
  int limb_bits = 0;
  int lowest_exponent = 0;
  bool integer_values = false;  ///< Values are int64, not double.
  bool has_specials = false;    ///< A word of flags: NaN or an infinity was added.
  bool has_count = false;       ///< A word that counts the additions.
};

/// What is the same for every block of a layer.
struct Drawing {
  project::Pipeline pipeline;
  Grid grid;
  LineRule rule = LineRule::centre;
  Metric metric;
  bool values_from_z = false;
  /// Keeps GDAL's treatment of horizontal edges under -add, which can count a pixel twice.
  bool gdal_add = false;
};

enum class Role : std::uint16_t {
  skipped,
  point,
  line,
  ring,
  /// Filled like a ring but never reoriented: what GDAL's -add makes of a line in a collection.
  line_as_ring,
};

/// A part that has points. A unit is a run of parts that is drawn as one: the rings of a polygon,
/// or the lines that may add only once to a pixel.
struct Part {
  std::uint64_t value;  ///< Cell bits; for a sum, a double or an int64.
  std::uint64_t rank;   ///< Of its first point, among all the points of the burn.
  std::uint32_t first_point;
  std::uint32_t point_count;
  std::uint32_t unit;  ///< The index of the unit's first part.
  std::uint16_t band;
  Role role;

  SPT_PORTABLE bool is_ring() const { return role >= Role::ring; }
};

/// The band of a feature that is not drawn.
inline constexpr std::uint16_t kNoBand = UINT16_MAX;

/// A block's parts. Usually each feature is one part and all have one role; then only the columns
/// that differ are given, which is far less for a host thread to write and to send.
struct PartTable {
  std::uint32_t count = 0;
  const Part* listed = nullptr;  ///< If set, the rest is unused.

  const std::uint32_t* starts = nullptr;  ///< One more than there are parts.
  const std::uint64_t* values = nullptr;  ///< Null for `value` in all.
  const std::uint16_t* bands = nullptr;   ///< Null for band 0.
  std::uint64_t value = 0;
  std::uint64_t first_rank = 0;
  Role role = Role::line;

  SPT_PORTABLE Part operator[](std::uint32_t i) const {
    if (listed != nullptr) return listed[i];
    const std::uint16_t band = bands != nullptr ? bands[i] : 0;
    return {values != nullptr ? values[i] : value,
            first_rank + starts[i],
            starts[i],
            starts[i + 1] - starts[i],
            i,
            band,
            band == kNoBand ? Role::skipped : role};
  }
};

/// Z values enter sums as multiples of 2^-kZSumExponent; from 2^kZSumExponent up they are infinite.
inline constexpr int kZSumExponent = 80;

}  // namespace spt::burn
