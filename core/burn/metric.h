// How lengths and areas are measured: on the plane of the map, on the ellipsoid under a geographic
// grid, or on the ground under a projected one.
#pragma once

#include "core/common/window.h"
#include "core/project/scalar.h"

namespace spt::burn {

/// The ground at one place. A small step of (dx, dy) pixels is as many metres long as the root of
/// xx dx^2 + 2 xy dx dy + yy dy^2.
struct GroundNode {
  double xx, xy, yy;
  double area;  ///< Square metres for a square pixel.
};

/// Nodes over pixel space, row after row, with bicubics between them. The outermost nodes only
/// shape those. Beyond the ones next to them, the ground is taken to stay the same.
struct GroundLattice {
  struct Axis {
    int nodes = 0;
    double origin = 0;  ///< The place of the second node. This and the step are whole pixels.
    double step = 1;
  };
  const GroundNode* nodes = nullptr;
  Axis x;
  Axis y;

  std::size_t size() const { return static_cast<std::size_t>(x.nodes) * y.nodes; }
};

struct Metric {
  Affine from_pixel;      ///< Leads to metres, or on an ellipsoid to radians.
  double semi_major = 0;  ///< Zero on a plane.
  double eccentricity_squared = 0;
  /// If it has nodes, it gives all areas, and the lengths unless there is an ellipsoid. A grid
  /// whose rows are not parallels needs it for areas on the ellipsoid.
  GroundLattice ground;
  /// No line within a cell is longer than 2^this metres, and no cell larger than 2^that.
  int length_exponent = 0;
  int area_exponent = 0;

  SPT_PORTABLE bool is_plane() const { return semi_major == 0 && ground.nodes == nullptr; }
};

/// So that sums are exact, a length or an area is rounded to this many bits below its exponent.
inline constexpr int kLengthBits = 51;
inline constexpr int kAreaBits = 64;

SPT_PORTABLE double power_of_two(int exponent) {
  return bits_as<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

/// Rounds a number that is not negative to a multiple of 2^exponent.
SPT_PORTABLE double quantised(double value, int exponent) {
  const double shift = power_of_two(exponent + 52);
  return value < shift ? (value + shift) - shift : value;
}

/// Gauss's four-point rule for the mean over 0 to 1.
struct GaussPoint {
  static constexpr int kCount = 4;
  double at;
  double weight;

  SPT_PORTABLE static GaussPoint number(int i) {
    const bool is_outer = i == 0 || i == 3;
    const double offset = is_outer ? 0.4305681557970263 : 0.16999052179242813;
    return {i < 2 ? 0.5 - offset : 0.5 + offset,
            is_outer ? 0.17392742256872692 : 0.32607257743127305};
  }
};

/// The two-point rule samples this far on either side of the middle.
inline constexpr double kTwoPointOffset = 0.28867513459481287;

namespace ground {

/// The factors of four nodes along an axis.
struct Taps {
  int first;
  double factors[4];
};

SPT_PORTABLE Taps taps_at(const GroundLattice::Axis& axis, double pixel) {
  const double steps = clamped((pixel - axis.origin) / axis.step, 0.0, axis.nodes - 3.0);
  const int first = lesser(static_cast<int>(steps), axis.nodes - 4);
  const double t = steps - first;
  const double inner = t * (t - 1) / 6;
  const double outer = (t + 1) * (t - 2) / 2;
  return {first, {inner * (2 - t), outer * (t - 1), -outer * t, inner * (t + 1)}};
}

/// For the mean between two places that have no node between them.
SPT_PORTABLE Taps taps_over(const GroundLattice::Axis& axis, double from, double to) {
  Taps mean = taps_at(axis, from + (0.5 - kTwoPointOffset) * (to - from));
  const Taps other = taps_at(axis, from + (0.5 + kTwoPointOffset) * (to - from));
  for (int i = 0; i < 4; ++i) mean.factors[i] = (mean.factors[i] + other.factors[i]) / 2;
  return mean;
}

template <typename ValueOf>
SPT_PORTABLE double blend(const GroundLattice& lattice, const Taps& x, const Taps& y,
                          ValueOf value_of) {
  double sum = 0;
  for (int j = 0; j < 4; ++j) {
    const GroundNode* row = lattice.nodes + std::size_t(y.first + j) * lattice.x.nodes + x.first;
    double along = 0;
    for (int i = 0; i < 4; ++i) along += x.factors[i] * value_of(row[i]);
    sum += y.factors[j] * along;
  }
  return sum;
}

/// Beside a map's horizon a cubic can swing below zero, and a cell must keep some area.
SPT_PORTABLE double area_by(const Metric& metric, const Taps& x, const Taps& y) {
  return greater(blend(metric.ground, x, y, [](const GroundNode& node) { return node.area; }),
                 power_of_two(metric.area_exponent - kAreaBits / 2));
}

/// Metres along a segment in pixel space, by the two-point rule between every two nodes.
SPT_PORTABLE_COLD double length_of(const Metric& metric, Point from, Point change) {
  const GroundLattice& lattice = metric.ground;
  const double steps = fabs(change.x) / lattice.x.step + fabs(change.y) / lattice.y.step;
  const int stretches =
      1 + static_cast<int>(lesser(steps, 1.0 * lattice.x.nodes + lattice.y.nodes));
  double sum = 0;
  for (int point = 0; point < 2 * stretches; ++point) {
    const int stretch = point / 2;
    const double t =
        (stretch + 0.5 + (point % 2 == 0 ? -kTwoPointOffset : kTwoPointOffset)) / stretches;
    const double square =
        blend(lattice, taps_at(lattice.x, from.x + t * change.x),
              taps_at(lattice.y, from.y + t * change.y), [&](const GroundNode& node) {
                return (node.xx * change.x + 2 * node.xy * change.y) * change.x +
                       node.yy * change.y * change.y;
              });
    sum += sqrt(greater(square, 0.0));
  }
  return sum / (2 * stretches);
}

}  // namespace ground

/// Square metres for a square pixel, at a place in pixel space.
SPT_PORTABLE double density_at(const Metric& metric, Point pixel) {
  if (const GroundLattice& lattice = metric.ground; lattice.nodes != nullptr)
    return ground::area_by(metric, ground::taps_at(lattice.x, pixel.x),
                           ground::taps_at(lattice.y, pixel.y));
  const Affine& scale = metric.from_pixel;
  const double flat = fabs(scale.xx * scale.yy - scale.xy * scale.yx);
  if (metric.semi_major == 0) return flat;
  const auto latitude = project::scalar::sine_cosine(clamped(scale(pixel).y, -2.0, 2.0));
  const double e2 = metric.eccentricity_squared;
  const double w2 = 1 / (1 - e2 * latitude.sin * latitude.sin);
  return flat * metric.semi_major * metric.semi_major * (1 - e2) * w2 * w2 *
         greater(latitude.cos, 0.0);
}

/// Square metres of the cells first <= column < end of a row. The metric has a lattice.
SPT_PORTABLE double area_on_lattice(const Metric& metric, int row, int first, int end) {
  const GroundLattice::Axis& axis = metric.ground.x;
  const ground::Taps down = ground::taps_over(metric.ground.y, row, row + 1.0);
  double area = 0;
  for (double from = first, to = 0; from < end; from = to) {
    to = lesser<double>(end,
                        axis.origin + (floor((from - axis.origin) / axis.step) + 1) * axis.step);
    area += (to - from) * ground::area_by(metric, ground::taps_over(axis, from, to), down);
  }
  return area;
}

/// How the ground is spread over one cell, in which u runs across and v down, both from 0 to 1.
struct CellGround {
  double area = 0;  ///< Square metres. With a lattice, area_on_lattice() is closer.
  /// The density over its mean is 1, plus `across` times (u - 1/2), plus `down` times the Legendre
  /// polynomials of degree 1 to 3. Those span `height` from `top`, the part of the cell that is not
  /// beyond a pole.
  double across = 0;
  double down[3] = {};
  double top = 0;
  double height = 1;

  /// The share of the cell's ground that lies above `v`, less the share of its height.
  SPT_PORTABLE double excess_above(double v) const {
    const double t = clamped((v - top) / height, 0.0, 1.0);
    const double s = 2 * t - 1;
    return (t - v) + (s * s - 1) * (down[0] + down[1] * s + down[2] * (5 * s * s - 1) / 4) / 4;
  }
};

SPT_PORTABLE_COLD CellGround ground_of_cell(const Metric& metric, int column, int row) {
  CellGround cell;
  const double x = column + 0.5;
  if (metric.ground.nodes == nullptr) {
    constexpr double kPole = project::kPi / 2;
    const double latitude = metric.from_pixel({x, 1.0 * row}).y;
    const double north = clamped((kPole - latitude) / metric.from_pixel.yy, 0.0, 1.0);
    const double south = clamped((-kPole - latitude) / metric.from_pixel.yy, 0.0, 1.0);
    if (north == south) return cell;
    cell.top = lesser(north, south);
    cell.height = fabs(north - south);
  }
  double mean = 0;
  for (int i = 0; i < GaussPoint::kCount; ++i) {
    const GaussPoint point = GaussPoint::number(i);
    const double s = 2 * point.at - 1;
    const double part =
        point.weight * density_at(metric, {x, row + cell.top + cell.height * point.at});
    mean += part;
    cell.down[0] += part * 3 * s;
    cell.down[1] += part * 2.5 * (3 * s * s - 1);
    cell.down[2] += part * 3.5 * (5 * s * s - 3) * s;
  }
  if (!(mean > 0)) return {};
  for (double& factor : cell.down) factor /= mean;
  cell.area = mean * cell.height;
  if (metric.ground.nodes != nullptr) {
    const double rise = density_at(metric, {x + kTwoPointOffset, row + 0.5}) -
                        density_at(metric, {x - kTwoPointOffset, row + 0.5});
    cell.across = clamped(rise / (2 * kTwoPointOffset * mean), -1.0, 1.0);
  }
  return cell;
}

/// Gives the ground of cells, and remembers the last, since a ring stays long in each.
class CellGrounds {
 public:
  SPT_PORTABLE explicit CellGrounds(const Metric& metric) : metric_(metric) {}

  /// The metric is no plane.
  SPT_PORTABLE const CellGround& at(int column, int row) {
    if (metric_.ground.nodes == nullptr) column = 0;
    if (column != column_ || row != row_) cell_ = ground_of_cell(metric_, column, row);
    column_ = column;
    row_ = row;
    return cell_;
  }

  /// In square metres, for any metric.
  SPT_PORTABLE double area_of(int column, int row) {
    if (metric_.is_plane()) return density_at(metric_, {0, 0});
    return metric_.ground.nodes != nullptr ? area_on_lattice(metric_, row, column, column + 1)
                                           : at(column, row).area;
  }

 private:
  const Metric& metric_;
  int column_ = -1;
  int row_ = -1;
  CellGround cell_;
};

}  // namespace spt::burn
