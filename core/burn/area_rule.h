// The share of each cell that a polygon covers, by Green's theorem.
//
// The piece of an edge that lies in one cell leaves a deposit there: its height, which counts for
// every cell to its right, and the area between it and the cell's right side. A cell's share is its
// own areas plus the heights to its left.
//
// Deposits are integers, so their order does not matter, and the heights of a ring cancel exactly
// in each row: a cell inside has a share of exactly 1. An edge leaves the same deposits in both
// directions but for their sign, so polygons that have their vertices in common add up to exactly
// 1 as well. A piece's ends are off by about 2^-52 of the edge's length, which bounds the error.
#pragma once

#include "core/burn/segment.h"

namespace spt::burn {

inline constexpr int kShareBits = 60;
inline constexpr std::int64_t kWholeShare = std::int64_t{1} << kShareBits;

/// In units of 2^-kShareBits of a cell. The words wrap round, and a sum is read as signed.
struct Deposit {
  std::uint64_t height;
  std::uint64_t area;

  SPT_PORTABLE Deposit operator+(const Deposit& other) const {
    return {height + other.height, area + other.area};
  }
  SPT_PORTABLE Deposit operator-(const Deposit& other) const {
    return {height - other.height, area - other.area};
  }
  SPT_PORTABLE Deposit negated_if(bool negates) const {
    return negates ? Deposit{0 - height, 0 - area} : *this;
  }
};

/// The cells first <= column < end of a row, of which a polygon has one share.
struct Stretch {
  int row = 0;
  int first = 0;
  int end = 0;
  std::int64_t share = 0;

  /// If not, the polygon's rings cross, or overlap as they may not. The tolerance is far above the
  /// rounding of edges of a million pixels.
  SPT_PORTABLE bool is_possible() const {
    constexpr std::int64_t kTolerance = kWholeShare >> 30;
    return share >= -kTolerance && share <= kWholeShare + kTolerance;
  }
  SPT_PORTABLE double real_share() const {
    return static_cast<double>(clamped<std::int64_t>(share, 0, kWholeShare)) / kWholeShare;
  }
  SPT_PORTABLE Stretch within(const Window& window) const {
    if (row < window.top || row >= window.bottom) return {};
    return {row, greater(first, window.left), lesser(end, window.right), share};
  }
  SPT_PORTABLE bool is_void() const { return first >= end || share <= 0; }
};

namespace area {

/// A vertex that is nearer to the side of a cell than its coordinates can tell is put on it, or a
/// box that follows a grid of 0.1 degree would leave slivers in the cells around it.
SPT_PORTABLE double along_axis(double coordinate, double origin, double step) {
  const double cells = (coordinate - origin) / step;
  const double side = (cells + project::kRoundingShift) - project::kRoundingShift;
  const bool snaps = fabs((cells - side) * step) <= 0x1p-51 * (fabs(coordinate) + fabs(origin));
  return snaps ? side : cells;
}

/// Within this many cells of the origin, products of differences stay finite.
inline constexpr double kFarthest = 0x1p200;

/// The differences make NaN of an infinity.
SPT_PORTABLE Point within_reach(Point cells) {
  constexpr double kMost = kFarthest;
  return {clamped(cells.x, -kMost, kMost) + cells.x * 0,
          clamped(cells.y, -kMost, kMost) + cells.y * 0};
}

SPT_PORTABLE std::uint64_t in_units(double part_of_side) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(part_of_side * kWholeShare));
}

SPT_PORTABLE std::uint64_t rounded(double units) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(units + copysign(0.5, units)));
}

/// The ends are in the cell's own coordinates, from 0 to 1.
SPT_PORTABLE Deposit deposit_of(Point from, Point to) {
  const std::uint64_t height = in_units(to.y) - in_units(from.y);
  const double left =
      static_cast<double>(static_cast<std::int64_t>(height)) * ((from.x + to.x) / 2);
  return {height, height - rounded(left)};
}

/// What a piece adds to a share of the cell's ground, beyond its share of the cell. It is the
/// integral of a form that vanishes along the cell's sides, so no other cell needs to know of it.
SPT_PORTABLE std::uint64_t excess_of(const CellGround& cell, Point from, Point to) {
  const Point change = {to.x - from.x, to.y - from.y};
  double excess = 0;
  for (int i = 0; i < GaussPoint::kCount; ++i) {
    const GaussPoint point = GaussPoint::number(i);
    const double u = from.x + point.at * change.x;
    excess += point.weight * (cell.excess_above(from.y + point.at * change.y) * change.x -
                              cell.across * u * (u - 1) / 2 * change.y);
  }
  return rounded(excess * kWholeShare);
}

/// Walks the part of an edge that lies in one row, from left to right. The ends' y is within the
/// row, and their x counts from the column `base`.
template <typename Put>
SPT_PORTABLE void walk_row(Point left, Point right, std::int64_t base, int row,
                           const Window& window, CellGrounds* grounds, Put put) {
  const auto at = [&](double x) {
    if (x >= right.x) return right;
    const double y = left.y + (x - left.x) * (right.y - left.y) / (right.x - left.x);
    return Point{x, clamped(y, lesser(left.y, right.y), greater(left.y, right.y))};
  };
  const auto first = static_cast<double>(window.left - base);
  const auto end = static_cast<double>(window.right - base);
  if (left.x >= end) return;
  Point from = left;
  if (left.x < first) {
    from = at(first);
    put(window.left - 1, Deposit{in_units(from.y) - in_units(left.y), 0});
    if (right.x <= first) return;
  }
  for (std::int64_t cell = floor_to_integer(from.x); cell + base < window.right; ++cell) {
    const auto side = static_cast<double>(cell);
    const auto column = static_cast<int>(cell + base);
    const Point to = at(side + 1);
    const Point start = {from.x - side, from.y};
    const Point stop = {to.x - side, to.y};
    Deposit deposit = deposit_of(start, stop);
    if (grounds != nullptr) deposit.area += excess_of(grounds->at(column, row), start, stop);
    put(column, deposit);
    if (right.x <= side + 1) return;
    from = to;
  }
}

}  // namespace area

/// Takes a vertex of a ring from the map to pixel space. It rounds less than GDAL's inverse
/// geotransform does, and leaves a vertex on the side of a cell there.
SPT_PORTABLE Point to_cells(const Affine& from_pixel, Point on_map) {
  const Affine& a = from_pixel;
  if (a.xy == 0 && a.yx == 0)
    return area::within_reach(
        {area::along_axis(on_map.x, a.x0, a.xx), area::along_axis(on_map.y, a.y0, a.yy)});
  const Point offset = {on_map.x - a.x0, on_map.y - a.y0};
  const double determinant = a.xx * a.yy - a.xy * a.yx;
  return area::within_reach({area::along_axis(offset.x * a.yy - offset.y * a.xy, 0, determinant),
                             area::along_axis(offset.y * a.xx - offset.x * a.yx, 0, determinant)});
}

/// Calls put(column, row, deposit) for each piece of an edge in `window`. Whatever lies left of the
/// window leaves its height in the column before it. An edge that runs down counts as the left
/// side of a polygon. With `grounds`, the shares are of the cells' ground.
template <typename Put>
SPT_PORTABLE void walk_area(Point from, Point to, const Window& window, CellGrounds* grounds,
                            Share share, Put put) {
  const bool runs_up = to.y < from.y || (to.y == from.y && to.x < from.x);
  const Point top = runs_up ? to : from;
  const Point bottom = runs_up ? from : to;
  if (bottom.y <= window.top || top.y >= window.bottom || (top.y == bottom.y && grounds == nullptr))
    return;
  // Counting from the end that is nearer the grid keeps the part in view precise.
  const Point near =
      magnitude_of({top.x, top.y, 0}) <= magnitude_of({bottom.x, bottom.y, 0}) ? top : bottom;
  const std::int64_t base = floor_to_integer(clamped(near.x, 0.0, 0x1p31));
  const double top_x = top.x - static_cast<double>(base);
  const double bottom_x = bottom.x - static_cast<double>(base);
  const auto x_at = [&](double y) {
    if (y <= top.y || y >= bottom.y) return y <= top.y ? top_x : bottom_x;
    const double x = (near.x - static_cast<double>(base)) +
                     (y - near.y) * (bottom.x - top.x) / (bottom.y - top.y);
    return clamped(x, lesser(top_x, bottom_x), greater(top_x, bottom_x));
  };
  const std::int64_t end = -floor_to_integer(-lesser<double>(bottom.y, window.bottom));
  for (std::int64_t row = floor_to_integer(greater<double>(top.y, window.top)) + share.index;
       row < end; row += share.count) {
    const auto y = static_cast<double>(row);
    const Point upper = {x_at(y), greater(top.y - y, 0.0)};
    const Point lower = {x_at(y + 1), lesser(bottom.y - y, 1.0)};
    const bool runs_left = lower.x < upper.x;
    area::walk_row(runs_left ? lower : upper, runs_left ? upper : lower, base,
                   static_cast<int>(row), window, grounds, [&](int column, Deposit deposit) {
                     put(column, static_cast<int>(row), deposit.negated_if(runs_up != runs_left));
                   });
  }
}

}  // namespace spt::burn
