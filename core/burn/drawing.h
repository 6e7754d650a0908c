// How features become pixels, as plain data that the CPU and the GPU both read.
#pragma once

#include "core/burn/metric.h"
#include "core/common/cell.h"
#include "core/common/window.h"
#include "core/project/pipeline.h"
#include "core/source/selection.h"

namespace spt::burn {

enum class LineRule : std::uint8_t {
  centre,   ///< GDAL's default: one pixel for each step along the major axis.
  touched,  ///< GDAL's ALL_TOUCHED.
  length,   ///< Every cell that a segment runs through, weighted by its length there.
  wide,     ///< Every cell whose centre is within a radius. Polygons grow by as much.
  ink,      ///< Antialiased lines and points, for a map. It goes with Merge::ink.
};

/// What the weight of a hit is, where features are measured as wholes. See measure.h.
enum class Measure : std::uint8_t {
  none,      ///< They are drawn by the rules for lines and polygons.
  share,     ///< The share of the cell that a polygon covers.
  area,      ///< The same in square metres.
  fraction,  ///< The part of a polygon, a line or some points that lies in the cell.
  extent,    ///< A polygon's share, a line's metres, and 1 for a point.
};

/// How a canvas combines the values that reach one pixel. No result depends on their order.
enum class Merge : std::uint8_t {
  cover,  ///< Only whether anything reached the pixel.
  last,
  first,
  min,
  max,
  sum,
  largest,  ///< The value of the highest rank, and of equal ranks the greatest.
  ink,      ///< The words of ink_rule.h: the greatest of the first, and the sums of the others.
};

/// What a canvas keeps for each pixel: one byte that says whether it was reached, and `words`
/// words.
struct PixelLayout {
  Merge merge = Merge::cover;
  int words = 0;
  CellType cell;  ///< The type of the values that any merge but a sum keeps.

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

/// Pixels. The touched rule can mark one beyond the end of a segment.
inline constexpr int kHairlineReach = 1;

/// A step of (x, y) pixels is as long as (across (x + shear y), down y) is on a plane.
struct Frame {
  double across = 1;
  double shear = 0;
  double down = 1;

  /// The factors are as in GroundNode.
  SPT_PORTABLE static Frame of(double xx, double xy, double yy) {
    return {sqrt(xx), xy / xx, sqrt(yy - xy * xy / xx)};
  }
  SPT_PORTABLE static Frame of(const Affine& a) {
    return of(a.xx * a.xx + a.yx * a.yx, a.xx * a.xy + a.yx * a.yy, a.xy * a.xy + a.yy * a.yy);
  }
};

/// For LineRule::wide.
struct Brush {
  double radius = 0;       ///< In the unit of the frame.
  bool has_radii = false;  ///< Each vertex brings its own, in the place of its Z.
  /// The metric gives the frame of each row. Then only `frame.down` is used, as the least of
  /// theirs.
  bool follows_ground = false;
  Frame frame;
};

/// For LineRule::ink. Widths are in pixels.
struct Inking {
  float line_width = 1;  ///< These two serve the features that have none of their own.
  float point_size = 1;
  float pixel_ratio = 1;  ///< The pixels for each one of a feature's own width.
  float pixels_per_metre = 0;
  float widest = 1;
};

/// What is the same for every block of a layer.
struct Drawing {
  project::Pipeline pipeline;  ///< Runs on the device. A BlockPreparer sets it for its layer.
  Grid grid;
  LineRule rule = LineRule::centre;
  /// A feature marks no pixel further than this from the box of its vertices. Whatever skips
  /// features by their boxes allows for it.
  int reach = kHairlineReach;
  Metric metric;
  Brush brush;
  Inking inking;
  Measure measure = Measure::none;  ///< Any other goes with the length rule.
  Affine from_pixel;                ///< The inverse of the grid's, as the raster states it.
  bool shares_ground = false;       ///< A share is of a cell's ground, and not of its square.
  bool ranks_by_weight = false;     ///< A weight is the rank of its hit, and no factor.
  bool values_from_z = false;
  bool outlines = false;  ///< Rings are drawn as lines.
  /// Keeps GDAL's treatment of horizontal edges under -add, which can count a pixel twice.
  bool gdal_add = false;
};

enum class DrawnAs : std::uint16_t {
  skipped,
  point,
  line,
  measured_point,  ///< These two are measured, and no rule for lines draws them.
  measured_line,
  ring,
  /// Filled like a ring but never reoriented: what GDAL's -add makes of a line in a collection.
  line_as_ring,
  /// The rings of a unit of several polygons, which may overlap. A pixel inside any is filled once.
  /// All rings that are measured are of these kinds.
  shell_of_many,
  hole_of_many,
};

/// A part that has points. A unit is a run of parts that is drawn as one: the rings of a polygon,
/// the polygons or the lines that may add only once to a pixel, or a feature that is measured.
struct Part {
  std::uint64_t value;  ///< Cell bits; for a sum, a double or an int64.
  std::uint64_t rank;   ///< Its first point's place among all the points of the burn.
  std::uint32_t first_point;
  std::uint32_t point_count;
  std::uint32_t unit;  ///< The index of the unit's first part.
  std::uint16_t band;
  DrawnAs drawn_as;

  SPT_PORTABLE bool is_ring() const { return drawn_as >= DrawnAs::ring; }
  SPT_PORTABLE bool is_one_of_many() const { return drawn_as >= DrawnAs::shell_of_many; }
};

/// A pixel that a part reaches: what a rule emits to an accumulator.
struct Hit {
  int column;
  int row;
  std::uint64_t rank;  ///< Orders the hits on one pixel as GDAL would draw them.
  double z = 0;
  double weight = 1;  ///< A factor for the part's value: metres, or what Measure says.
};

/// A block's parts. Usually each feature is one part and all are drawn alike; then only the columns
/// that differ are given, which is far less for a host thread to write and to send.
struct PartTable {
  std::uint32_t count = 0;
  const Part* listed = nullptr;  ///< If set, the rest is unused.

  const std::uint32_t* starts = nullptr;  ///< One more than there are parts.
  const std::uint64_t* values = nullptr;  ///< Null for `value` in all.
  const std::uint16_t* bands = nullptr;   ///< Null for band 0.
  std::uint64_t value = 0;
  std::uint64_t first_rank = 0;
  DrawnAs drawn_as = DrawnAs::line;

  SPT_PORTABLE Part operator[](std::uint32_t i) const {
    if (listed != nullptr) return listed[i];
    const std::uint16_t band = bands != nullptr ? bands[i] : 0;
    return {values != nullptr ? values[i] : value,
            first_rank + starts[i],
            starts[i],
            starts[i + 1] - starts[i],
            i,
            band,
            band == source::kNoBand ? DrawnAs::skipped : drawn_as};
  }
};

/// Z values enter sums as multiples of 2^-kZSumExponent; from 2^kZSumExponent up they are infinite.
inline constexpr int kZSumExponent = 80;

}  // namespace spt::burn
