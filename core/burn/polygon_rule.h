// GDAL 3.13's rule for polygons: even-odd on pixel centres, with its special case for an edge that
// runs exactly along a row's centre line. Edges leave marks, and sorted marks give spans.
#pragma once

#include "core/burn/pen.h"

namespace spt::burn {

/// Whether `a` should replace `b` as a ring's lowest vertex. The rightmost of equals wins.
SPT_PORTABLE bool is_lower(Point a, Point b) {
  return a.y < b.y || (a.y == b.y && a.x > b.x);
}

/// GDAL's test, in map coordinates: the turn at the lowest vertex, or the signed area where that
/// turn says nothing. `count` includes the closing point, which the search for `lowest` leaves out.
SPT_PORTABLE bool is_clockwise(const Point* ring, std::uint32_t count, std::uint32_t lowest,
                               bool lowest_repeats) {
  if (count < 2) return true;
  const Point pivot = ring[lowest];
  const Point before = ring[lowest == 0 ? count - 2 : lowest - 1];
  const Point after = ring[lowest + 2 == count ? 0 : lowest + 1];
  const auto too_near = [&](Point p) {
    return fabs(p.x - pivot.x) < 1e-5 && fabs(p.y - pivot.y) < 1e-5;
  };
  if (!lowest_repeats && !too_near(before) && !too_near(after)) {
    const double turn =
        (after.x - pivot.x) * (before.y - pivot.y) - (before.x - pivot.x) * (after.y - pivot.y);
    if (turn != 0) return turn < 0;
  }
  double twice_area = ring[0].x * (ring[1].y - ring[count - 1].y);
  for (std::uint32_t i = 1; i + 1 < count; ++i)
    twice_area += ring[i].x * (ring[i + 1].y - ring[i - 1].y);
  return twice_area + ring[count - 1].x * (ring[0].y - ring[count - 2].y) < 0;
}

/// The lowest of some of a ring's vertices. Searches of any two sets combine in either order.
struct LowestVertex {
  Point at = {0, HUGE_VAL};
  std::uint32_t index = 0;
  bool repeats = false;

  SPT_PORTABLE void add(const LowestVertex& other) {
    if (is_lower(other.at, at)) {
      *this = other;
    } else if (other.at.x == at.x && other.at.y == at.y) {
      repeats = true;
      index = lesser(index, other.index);
    }
  }
};

/// Rings are made clockwise.
SPT_PORTABLE bool is_traversed_backwards(const Part& part, const Point* ring,
                                         const LowestVertex& lowest) {
  return part.drawn_as == DrawnAs::line_as_ring ||
         !is_clockwise(ring, part.point_count, lowest.index, lowest.repeats);
}

/// The projected points of a run of parts.
struct Rings {
  const Part* parts;
  const Point* points;  ///< In map coordinates.
  const double* z;
  /// For each part: whether it is traversed backwards. It may be null if no part is a ring.
  const std::uint8_t* reversed;

  /// A polygon takes the Z of the first vertex of its traversal.
  SPT_PORTABLE double z_of_unit(std::uint32_t unit) const {
    if (z == nullptr || !parts[unit].is_ring()) return 0;
    return z[parts[unit].first_point + (reversed[unit] != 0 ? parts[unit].point_count - 1 : 0)];
  }

  /// The edge that arrives at `point`, in pixel space and in the order of traversal.
  SPT_PORTABLE Segment edge(std::uint32_t part, std::uint32_t point, const Affine& to_pixel) const {
    const Part& ring = parts[part];
    const Point a =
        to_pixel(points[point == ring.first_point ? point + ring.point_count - 1 : point - 1]);
    const Point b = to_pixel(points[point]);
    return reversed[part] != 0 ? Segment{{b.x, b.y, 0}, {a.x, a.y, 0}}
                               : Segment{{a.x, a.y, 0}, {b.x, b.y, 0}};
  }
};

/// The first column whose centre lies right of `x`, kept within -1 to width + 1.
SPT_PORTABLE std::int64_t column_after(double x, const Grid& grid) {
  return floor_to_integer(clamped(x + 0.5, -1.0, grid.width + 1.0));
}

/// The first row from `window.top` on whose centre is not above `y`, or `window.bottom`.
SPT_PORTABLE int row_from(double y, const Window& window) {
  const auto row =
      static_cast<int>(floor_to_integer(clamped<double>(y, window.top, window.bottom)));
  return row < window.bottom && row + 0.5 < y ? row + 1 : row;
}

/// The kind of mark that an edge leaves on each row. The edge is traversed clockwise on the map.
SPT_PORTABLE MarkKind kind_of_crossing(const Part& ring, const Segment& edge,
                                       const Affine& to_pixel) {
  if (!ring.is_one_of_many()) return MarkKind::crossing;
  const bool mirrors = to_pixel.xx * to_pixel.yy < to_pixel.xy * to_pixel.yx;
  const bool is_left_side = (edge.to.y > edge.from.y) != mirrors;
  return is_left_side == (ring.drawn_as == DrawnAs::shell_of_many) ? MarkKind::crossing
                                                                   : MarkKind::leaving;
}

// These name their type of Pen, because `auto` parameters crash the compiler of CUDA 12.0.
template <typename AnyPen>
SPT_PORTABLE void mark_crossings(const AnyPen& pen, std::uint32_t unit, const Segment& edge,
                                 MarkKind kind, Share share) {
  const Vertex top = edge.from.y < edge.to.y ? edge.from : edge.to;
  const Vertex bottom = edge.from.y < edge.to.y ? edge.to : edge.from;
  // GDAL's formula loses the visible part of an edge that starts beyond its integer range.
  const bool far = greater(magnitude_of(top), magnitude_of(bottom)) > 0x1p31;
  const Vertex near = magnitude_of(top) < magnitude_of(bottom) ? top : bottom;
  const int end = row_from(bottom.y, pen.window);
  for (std::int64_t row = std::int64_t{row_from(top.y, pen.window)} + share.index; row < end;
       row += share.count) {
    const double centre = static_cast<double>(row) + 0.5;
    const double x = far ? near.x + (centre - near.y) / 2 / (bottom.y / 2 - top.y / 2) *
                                        (bottom.x / 2 - top.x / 2) * 2
                         : (centre - top.y) * (bottom.x - top.x) / (bottom.y - top.y) + top.x;
    pen.marks.add(unit, static_cast<int>(row), kind, column_after(x, pen.drawing.grid), {});
  }
}

template <typename AnyPen>
SPT_PORTABLE void draw_horizontal_edge(const AnyPen& pen, const Rings& rings, std::uint32_t unit,
                                       const Segment& edge) {
  const Window& window = pen.window;
  const Grid& grid = pen.drawing.grid;
  const int row = row_from(edge.from.y, window);
  if (row == window.bottom || row + 0.5 != edge.from.y || edge.from.x <= edge.to.x) return;
  const std::int64_t first = column_after(edge.to.x, grid);
  const std::int64_t end = column_after(edge.from.x, grid);
  if (first >= grid.width || end <= 0) return;
  if (pen.accumulator.counts_once()) {
    // Among several polygons, the edge is one more that is entered and left.
    const bool many = rings.parts[unit].is_one_of_many();
    pen.marks.add(unit, row, many ? MarkKind::crossing : MarkKind::horizontal,
                  greater<std::int64_t>(first, 0), {});
    pen.marks.add(unit, row, many ? MarkKind::leaving : MarkKind::horizontal,
                  lesser<std::int64_t>(end, grid.width), {});
    return;
  }
  const Part& leader = rings.parts[unit];
  for (auto column = greater<std::int64_t>(first, window.left);
       column < end && column < window.right; ++column) {
    pen.accumulator.add(leader,
                        {static_cast<int>(column), row, leader.rank, rings.z_of_unit(unit)});
  }
}

/// Marks the edge that arrives at `point`. What it emits directly is never part of a sum, so it may
/// be emitted again.
template <typename AnyPen>
SPT_PORTABLE void draw_edge(const AnyPen& pen, const Rings& rings, std::uint32_t part,
                            std::uint32_t point, Share share = {}) {
  const std::uint32_t unit = rings.parts[part].unit;
  const Segment edge = rings.edge(part, point, pen.drawing.grid.to_pixel);
  if (edge.from.y != edge.to.y) {
    mark_crossings(pen, unit, edge,
                   kind_of_crossing(rings.parts[part], edge, pen.drawing.grid.to_pixel), share);
  }
  if (pen.drawing.rule == LineRule::wide) {
    const double radius = rings.z != nullptr ? rings.z[point] : 0;
    return pen.stroke(unit, {{edge.from.x, edge.from.y, radius}, {edge.to.x, edge.to.y, radius}},
                      share);
  }
  if (share.index != 0) return;
  if (edge.from.y == edge.to.y) draw_horizontal_edge(pen, rings, unit, edge);
  // The edge that closes a ring is filled but not outlined.
  if (pen.drawing.rule != LineRule::touched || point == rings.parts[part].first_point) return;
  const Part& leader = rings.parts[unit];
  const double z = rings.z_of_unit(unit);
  walk_touched(edge, {true, false}, pen.drawing.grid, pen.window, [&](int column, int row, double) {
    pen.put(leader, {column, row, leader.rank, z});
  });
}

/// Columns first <= column < end of the row and unit of one mark.
struct Span {
  std::uint32_t mark = 0;
  int first = 0;
  int end = 0;
};

/// Turns sorted marks into hits. Each mark is handled on its own, so any number of threads can
/// share them.
template <typename Accumulator>
struct MarkPainter {
  const Drawing& drawing;
  Accumulator accumulator;
  const Window& window;
  const Rings& rings;
  const SortedMarks& sorted;

  /// Paints the mark if it is a pixel. Returns the span that it opens, which is empty for most
  /// marks.
  SPT_PORTABLE Span visit(std::uint32_t index) const {
    const std::uint64_t mark = sorted.marks[index];
    const MarkKind kind = sorted.layout.kind(mark);
    if (is_wide() && is_stroke(kind))
      return span_of_union(index, MarkKind::stroke_start, MarkKind::stroke_end);
    if (kind == MarkKind::pixel) {
      if (index == 0 || sorted.marks[index - 1] != mark) paint_first_visit(index);
      return {};
    }
    if (fills_union(index)) return span_of_union(index, MarkKind::crossing, MarkKind::leaving);
    if ((index - find(index, kind, -1)) % 2 != 0 || index + 1 == sorted.count) return {};
    const std::int64_t first = sorted.layout.column(mark);
    if (kind == MarkKind::horizontal && drawing.gdal_add && fill_starts_at(index, first)) return {};
    const std::int64_t end = sorted.layout.column(sorted.marks[index + 1]);
    return {index, static_cast<int>(clamped<std::int64_t>(first, window.left, window.right)),
            static_cast<int>(clamped<std::int64_t>(end, window.left, window.right))};
  }

  SPT_PORTABLE bool is_wide() const { return drawing.rule == LineRule::wide; }
  SPT_PORTABLE static bool is_stroke(MarkKind kind) {
    return kind == MarkKind::stroke_start || kind == MarkKind::stroke_end;
  }

  /// Whether the unit of a mark has several polygons. A wide unit may start with a line, so there
  /// the marks of the row must tell.
  SPT_PORTABLE bool fills_union(std::uint32_t index) const {
    if (!is_wide())
      return accumulator.counts_once() &&
             rings.parts[sorted.layout.unit(sorted.marks[index])].is_one_of_many();
    return count_until(index, MarkKind::leaving, drawing.grid.width + std::int64_t{1}) > 0;
  }

  /// The marks of a kind in the unit and row of mark `index`, up to and with `column`.
  SPT_PORTABLE std::uint32_t count_until(std::uint32_t index, MarkKind kind,
                                         std::int64_t column) const {
    return sorted.find(sorted.layout.with(sorted.marks[index], kind, column) + 1, index) -
           find(index, kind, -1);
  }

  /// The span from this mark to the next of either kind, if more shapes have been entered than
  /// left. Of the marks in one column, only one gives it.
  SPT_PORTABLE Span span_of_union(std::uint32_t index, MarkKind in, MarkKind out) const {
    const std::uint64_t mark = sorted.marks[index];
    const std::int64_t column = sorted.layout.column(mark);
    if (column >= window.right || (index > 0 && sorted.marks[index - 1] == mark) ||
        (sorted.layout.kind(mark) == out && has(index, in, column)))
      return {};
    const std::uint32_t next_in = find(index, in, column + 1);
    const std::uint32_t next_out = find(index, out, column + 1);
    if (next_in - find(index, in, -1) == next_out - find(index, out, -1)) return {};
    const std::int64_t end = lesser(column_of(next_in, index, in), column_of(next_out, index, out));
    return {index, static_cast<int>(greater<std::int64_t>(column, window.left)),
            static_cast<int>(clamped<std::int64_t>(end, window.left, window.right))};
  }

  /// The column of mark `other` if it has `kind`, and the unit and row of mark `index`. Otherwise
  /// the window's right edge.
  SPT_PORTABLE std::int64_t column_of(std::uint32_t other, std::uint32_t index,
                                      MarkKind kind) const {
    if (other == sorted.count) return window.right;
    const std::int64_t column = sorted.layout.column(sorted.marks[other]);
    return sorted.marks[other] == sorted.layout.with(sorted.marks[index], kind, column)
               ? column
               : window.right;
  }

  /// A pixel of a span is left out if a touched ring, or the fill, has given it its value already.
  SPT_PORTABLE bool yields_to_ring() const {
    return accumulator.counts_once() && drawing.rule == LineRule::touched;
  }
  SPT_PORTABLE bool yields_to_fill(const Span& span) const {
    const MarkKind kind = sorted.layout.kind(sorted.marks[span.mark]);
    if (!is_wide()) return kind == MarkKind::horizontal && !drawing.gdal_add;
    return is_stroke(kind) &&
           find(span.mark, MarkKind::crossing, -1) != find(span.mark, MarkKind::stroke_start, -1);
  }
  SPT_PORTABLE bool may_have_gaps(const Span& span) const {
    return yields_to_ring() || yields_to_fill(span);
  }

  SPT_PORTABLE void paint(const Span& span, Share share = {}) const {
    const std::uint64_t mark = sorted.marks[span.mark];
    const std::uint32_t unit = sorted.layout.unit(mark);
    const Part& leader = rings.parts[unit];
    const int row = sorted.layout.row(mark);

    const double z = rings.z_of_unit(unit);
    const bool yields = yields_to_fill(span);
    for (std::int64_t column = std::int64_t{span.first} + share.index; column < span.end;
         column += share.count) {
      if (yields_to_ring() && has(span.mark, MarkKind::pixel, column)) continue;
      if (yields && is_filled(span.mark, column)) continue;
      accumulator.add(leader, {static_cast<int>(column), row, leader.rank, z});
    }
  }

  /// In the unit and row of mark `index`, the first mark of `kind` at or after `column`.
  SPT_PORTABLE std::uint32_t find(std::uint32_t index, MarkKind kind, std::int64_t column) const {
    return sorted.find(sorted.layout.with(sorted.marks[index], kind, column), index);
  }

  SPT_PORTABLE bool has(std::uint32_t index, MarkKind kind, std::int64_t column) const {
    const std::uint32_t found = find(index, kind, column);
    return found < sorted.count &&
           sorted.marks[found] == sorted.layout.with(sorted.marks[index], kind, column);
  }

  SPT_PORTABLE bool is_filled(std::uint32_t index, std::int64_t column) const {
    const std::uint32_t crossings = count_until(index, MarkKind::crossing, column);
    return fills_union(index) ? crossings != count_until(index, MarkKind::leaving, column)
                              : crossings % 2 != 0;
  }

  SPT_PORTABLE bool fill_starts_at(std::uint32_t index, std::int64_t column) const {
    const std::uint32_t first = find(index, MarkKind::crossing, column);
    const std::uint32_t opening = first + (first - find(index, MarkKind::crossing, -1)) % 2;
    return opening < find(index, MarkKind::crossing, column + 1);
  }

  SPT_PORTABLE void paint_first_visit(std::uint32_t index) const {
    const std::uint64_t mark = sorted.marks[index];
    const Part& leader = rings.parts[sorted.layout.unit(mark)];
    Visit first =
        drawing.values_from_z ? sorted.visits[sorted.slots[index]] : Visit{leader.rank, 0};
    while (drawing.values_from_z && ++index < sorted.count && sorted.marks[index] == mark) {
      const Visit& other = sorted.visits[sorted.slots[index]];
      if (other.rank < first.rank) first = other;
    }
    accumulator.add(leader, {static_cast<int>(sorted.layout.column(mark)), sorted.layout.row(mark),
                             first.rank, first.z});
  }
};

}  // namespace spt::burn
