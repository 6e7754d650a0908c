// From a feature's shares, lengths or points to the weights of its hits. Both backends measure a
// unit, which here is a whole feature, in the same steps:
//
// 1. Orient its rings by the signs of their areas.
// 2. Find its shares in the whole grid, whatever the window. If one is impossible the feature is
//    repaired, and so every window sees the same geometry.
// 3. For Measure::fraction, find its Whole.
// 4. Emit what lies in the window.
#pragma once

#include "core/burn/area_rule.h"
#include "core/burn/canvas.h"
#include "core/burn/length_rule.h"

namespace spt::burn {

/// A fraction is rounded to this many bits, which keeps a total to 1e-12 over 10^12 cells.
inline constexpr int kFractionBits = 80;

/// A sum over the vertices of a part is this many sums of every so-manyth term, added up in order.
/// That is how a warp does it, and so the CPU gets the same bits.
inline constexpr std::uint32_t kPartialSums = 32;

SPT_PORTABLE double triangle_area(Point apex, Point from, Point to) {
  return ((to.x - apex.x) * (from.y - apex.y) - (from.x - apex.x) * (to.y - apex.y)) / 2;
}

/// The vertices of one part, in pixel space.
struct Outline {
  const Point* points;
  std::uint32_t count;
  DrawnAs drawn_as;

  SPT_PORTABLE static Outline of(const Part& part, const Point* all_points) {
    return {all_points + part.first_point, part.point_count, part.drawn_as};
  }
  SPT_PORTABLE int dimension() const {
    return drawn_as >= DrawnAs::ring ? 2 : drawn_as == DrawnAs::measured_line ? 1 : 0;
  }
  /// Where the edge that arrives at vertex `i` starts. A ring is closed if need be.
  SPT_PORTABLE Point before(std::uint32_t i) const {
    return points[i > 0 ? i - 1 : dimension() == 2 ? count - 1 : 0];
  }
  SPT_PORTABLE Segment segment(std::uint32_t i) const {
    return {{points[i].x, points[i].y, 0}, {before(i).x, before(i).y, 0}};
  }

  /// In square pixels, of the triangle between the first vertex and the edge to vertex `i`. The
  /// sum is positive if walk_area() gives the ring positive shares.
  SPT_PORTABLE double triangle(std::uint32_t i) const {
    return triangle_area(points[0], before(i), points[i]);
  }
  /// Whether its deposits are negated, given the sum of its triangles.
  SPT_PORTABLE bool is_reversed(double area) const {
    return (area < 0) == (drawn_as == DrawnAs::shell_of_many);
  }
};

SPT_PORTABLE Point in_pixel_space(const Drawing& drawing, DrawnAs drawn_as, Point on_map) {
  return drawn_as >= DrawnAs::ring ? to_cells(drawing.from_pixel, on_map)
                                   : drawing.grid.to_pixel(on_map);
}

SPT_PORTABLE Window whole_of(const Grid& grid) {
  return {0, 0, grid.width, grid.height};
}

/// The box of some vertices. Those of any two sets combine in either order.
struct Bounds {
  Point low = {HUGE_VAL, HUGE_VAL};
  Point high = {-HUGE_VAL, -HUGE_VAL};

  SPT_PORTABLE void add(const Bounds& other) {
    low = {lesser(low.x, other.low.x), lesser(low.y, other.low.y)};
    high = {greater(high.x, other.high.x), greater(high.y, other.high.y)};
  }
  SPT_PORTABLE bool meets(const Window& window) const {
    return high.x >= window.left && low.x < window.right && high.y >= window.top &&
           low.y < window.bottom;
  }
  SPT_PORTABLE bool leaves(const Grid& grid) const {
    return low.x < 0 || high.x > grid.width || low.y < 0 || high.y > grid.height;
  }
};

/// The exact sum of the areas that a polygon gives to the cells of the grid. Dividing by that, and
/// not by its true area, makes the fractions add up however small it is.
struct AreaTotal {
  static constexpr int kLimbs = 4;
  static constexpr int kLimbBits = 32;
  std::uint64_t limbs[kLimbs] = {};

  template <typename Words>
  SPT_PORTABLE void add(const Metric& metric, CellGrounds& grounds, const Stretch& stretch) {
    if (stretch.is_void()) return;
    PixelLayout layout;
    layout.limbs = kLimbs;
    layout.limb_bits = kLimbBits;
    layout.lowest_exponent = metric.area_exponent - kAreaBits;
    const bool varies = metric.ground.nodes != nullptr;
    const double area = varies ? area_on_lattice(metric, stretch.row, stretch.first, stretch.end)
                               : grounds.area_of(stretch.first, stretch.row);
    const double each = quantised(stretch.real_share() * area, layout.lowest_exponent);
    const double cells = varies ? 1 : stretch.end - stretch.first;
    add_exactly<Words>(layout, limbs, bits_as<std::uint64_t>(each * cells));
    if (cells > 1)
      add_exactly<Words>(layout, limbs, bits_as<std::uint64_t>(fma(each, cells, -(each * cells))));
  }

  SPT_PORTABLE double square_metres(const Metric& metric) const {
    double units = 0;
    for (int i = kLimbs; i-- > 0;)
      units = units * power_of_two(kLimbBits) +
              static_cast<double>(static_cast<std::int64_t>(limbs[i]));
    return units * power_of_two(metric.area_exponent - kAreaBits);
  }
};

/// What a feature's value is shared out by. A polygon without area goes by the length of its rings,
/// and a line without length by its vertices.
struct Whole {
  int dimension = 0;
  double amount = 1;  ///< Square metres, metres or vertices.
};

/// Square metres of Outline::triangle(), for a polygon that the grid does not hold.
SPT_PORTABLE_COLD double ground_of_triangle(const Metric& metric, const Outline& ring,
                                            std::uint32_t i) {
  if (metric.is_plane()) return ring.triangle(i) * density_at(metric, {0, 0});
  const Point apex = ring.points[0];
  double mean = 0;
  for (int j = 0; j < GaussPoint::kCount; ++j) {
    const GaussPoint along = GaussPoint::number(j);
    const Point foot = {ring.before(i).x + along.at * (ring.points[i].x - ring.before(i).x),
                        ring.before(i).y + along.at * (ring.points[i].y - ring.before(i).y)};
    for (int k = 0; k < GaussPoint::kCount; ++k) {
      const GaussPoint out = GaussPoint::number(k);
      mean += 2 * out.at * out.weight * along.weight *
              density_at(metric, {apex.x + out.at * (foot.x - apex.x),
                                  apex.y + out.at * (foot.y - apex.y)});
    }
  }
  return ring.triangle(i) * mean;
}

/// Metres of a segment. If the grid holds it, that is the sum of its pieces as they are emitted.
SPT_PORTABLE double whole_length(const Drawing& drawing, const Segment& segment) {
  const Window grid = whole_of(drawing.grid);
  double inside = 0;
  walk_length(segment, drawing.metric, grid, {},
              [&](int, int, double metres) { inside += metres; });
  if (lies_in(segment.from, grid) && lies_in(segment.to, grid)) return inside;
  return greater(inside, length::Ruler(drawing.metric, segment).metres({0, 1}));
}

/// Whether the cells of a stretch all get one weight.
SPT_PORTABLE bool weighs_alike(const Drawing& drawing) {
  return drawing.metric.ground.nodes == nullptr ||
         (drawing.measure != Measure::area && drawing.measure != Measure::fraction);
}

/// `amount` is in the unit of the whole.
SPT_PORTABLE double weight_of(const Drawing& drawing, double amount, const Whole& whole) {
  return drawing.measure == Measure::fraction ? quantised(amount / whole.amount, -kFractionBits)
                                              : amount;
}

SPT_PORTABLE double weight_in_cell(const Drawing& drawing, CellGrounds& grounds,
                                   const Stretch& stretch, int column, const Whole& whole) {
  if (drawing.measure != Measure::area && drawing.measure != Measure::fraction)
    return stretch.real_share();
  const double area = quantised(stretch.real_share() * grounds.area_of(column, stretch.row),
                                drawing.metric.area_exponent - kAreaBits);
  return weight_of(drawing, area, whole);
}

/// Calls emit(column, row, weight) for the segment to vertex `i`, or for the vertex itself.
template <typename Emit>
SPT_PORTABLE void measure_vertex(const Drawing& drawing, const Outline& outline, std::uint32_t i,
                                 const Whole& whole, const Window& window, Share share, Emit emit) {
  const Segment segment = outline.segment(i);
  if (whole.dimension == 1) {
    walk_length(segment, drawing.metric, window, share, [&](int column, int row, double metres) {
      emit(column, row, weight_of(drawing, metres, whole));
    });
  } else if (share.index == 0 && lies_in(segment.from, window)) {
    emit(static_cast<int>(segment.from.x), static_cast<int>(segment.from.y),
         weight_of(drawing, 1, whole));
  }
}

/// The bits of a weight, which is above zero, are ordered as it is.
SPT_PORTABLE Hit weighted_hit(const Drawing& drawing, int column, int row, double weight) {
  if (drawing.ranks_by_weight) return {column, row, bits_as<std::uint64_t>(weight)};
  return {column, row, 0, 0, weight};
}

/// Under Measure::extent, the weights that are no shares go to the band after their part's.
SPT_PORTABLE Part part_for(const Drawing& drawing, Part leader, const Whole& whole) {
  if (drawing.measure == Measure::extent && whole.dimension < 2) ++leader.band;
  return leader;
}

/// The most deposits of one attempt. Halving a single row would split its stretches, and could
/// change the last bit of an AreaTotal on a lattice, so it gets far more room.
inline std::size_t deposit_capacity(const Window& window, std::size_t usual) {
  return window.height() == 1 ? greater<std::size_t>(usual, 1 << 26) : usual;
}

}  // namespace spt::burn
