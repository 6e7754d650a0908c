// Cuts paths in longitude and latitude at the meridian where a map begins and ends.
#pragma once

#include "core/source/path.h"

namespace spt::source {

/// Whether a segment is shorter the other way round the globe. One of a whole turn is taken as
/// meant: it is the edge of a world map.
bool is_jump(double from, double to, double turn);

/// The longitudes that are kept: west <= x <= west + turn.
struct LongitudeSpan {
  /// Which way a jump goes.
  enum class Jumps {
    as_written,
    short_way,
    /// The short way, unless that crosses the span's edge and the written way does not. That is
    /// how it comes out when its two ends are projected.
    as_projected,
  };

  double west = -180;
  double turn = 360;
  Jumps jumps = Jumps::as_written;
  /// A projection comes next. It cannot tell the span's two edges apart, so points keep clear of
  /// them by this much.
  double inset = 0;

  double east() const { return west + turn; }
  /// The whole turns that bring a longitude into the span.
  double turns_home(double x) const;
  /// The whole turns to add to `to`, for the segment to go the way that `jumps` says.
  double turns_to_add(double from, double to) const;
};

/// The pieces of a line, or a single point, each moved into `span`.
std::vector<Path> wrapped_line(const Path& line, const LongitudeSpan& span);

/// Likewise for a ring of finite points. One that goes round a pole is closed along that pole.
std::vector<Path> wrapped_ring(const Path& ring, const LongitudeSpan& span);

}  // namespace spt::source
