// Cuts geometries in longitude and latitude where they cross the antimeridian.
#pragma once

#include "core/format/features.h"

namespace spt::source {

/// The longitudes that are kept: west <= x <= west + turn.
struct LongitudeSpan {
  double west = -180;
  double turn = 360;
  /// A projection comes next. It moves longitudes into the span itself, and cannot tell the span's
  /// two edges apart.
  bool projected = false;

  double east() const { return west + turn; }
  /// Whether points in `box` may jump the antimeridian or lie beyond it.
  bool may_be_left_by(const Box& box) const {
    return !box.empty() && (box.x.size() > turn / 2 || box.x.min < west || box.x.max > east());
  }
};

/// The segments that are shorter the other way round. One of exactly a whole turn is taken as
/// meant: it is the edge of a world map.
std::uint64_t count_jumps(const format::Geometries& geometries, const LongitudeSpan& span);

/// The same features, with each segment going the short way and everything moved into `span`. A
/// ring that goes round a pole is closed along that pole. M is dropped.
format::Geometries wrapped(const format::Geometries& geometries, const LongitudeSpan& span);

}  // namespace spt::source
