// One line or ring outside a block, as the code that cuts features works on it.
#pragma once

#include <vector>

#include "core/common/box.h"

namespace spt::source {

struct Vertex {
  double x, y, z;

  Point xy() const { return {x, y}; }
};
using Path = std::vector<Vertex>;
using Axis = double Vertex::*;

/// The point that lies the share `t` of the way from `a` to `b`.
Vertex between(const Vertex& a, const Vertex& b, double t);
/// The point of the segment whose coordinate on `axis` is exactly `value`.
Vertex crossing(const Vertex& a, const Vertex& b, Axis axis, double value);

/// The shares of the way from `a` to `b` between which the segment is inside `box`. May be empty.
Range stretch_within(Point a, Point b, const Box& box);

/// Sutherland and Hodgman's clipping. `side` is 1 to keep what lies above `bound`, or -1. The
/// result is closed, and may run to and fro along the bound.
Path clipped_ring(const Path& ring, Axis axis, double bound, double side);

}  // namespace spt::source
