#include "core/source/dateline.h"

#include <utility>

namespace spt::source {
namespace {

// Coordinates this many turns out are not longitudes, and are left alone.
constexpr double kMaxTurns = 4;
// In turns. PROJ, too, leaves a longitude that is this near the edge on its own side.
constexpr double kRounding = 1e-13;

Path moved(Path path, double turns, const LongitudeSpan& span) {
  for (Vertex& vertex : path) {
    vertex.x += turns * span.turn;
    if (std::abs(vertex.x - span.west) < span.inset) vertex.x = span.west + span.inset;
    if (std::abs(vertex.x - span.east()) < span.inset) vertex.x = span.east() - span.inset;
  }
  return path;
}

}  // namespace

bool is_jump(double from, double to, double turn) {
  const double turns = std::abs(from - to) / turn;
  return turns > 0.5 && turns < kMaxTurns && std::abs(turns - 1) > 10 * kRounding;
}

double LongitudeSpan::turns_home(double x) const {
  const double turns = -std::floor((x - west) / turn);
  return x == east() || !(std::abs(turns) < kMaxTurns) ? 0 : turns;
}

double LongitudeSpan::turns_to_add(double from, double to) const {
  if (jumps == Jumps::as_written || !is_jump(from, to, turn)) return 0;
  const auto home_of = [&](double x) {
    return Range{west, east()}.padded(kRounding * turn).holds({x, x}) ? 0 : turns_home(x);
  };
  // More than a whole turn is a world map with a margin.
  if (jumps == Jumps::as_projected && (home_of(from) == home_of(to) || std::abs(from - to) > turn))
    return 0;
  return std::round((from - to) / turn);
}

std::vector<Path> wrapped_line(const Path& line, const LongitudeSpan& span) {
  std::vector<Path> pieces;
  Path piece;
  double turns = span.turns_home(line[0].x);
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (i > 0) turns += span.turns_to_add(line[i - 1].x, line[i].x);
    Vertex next = {line[i].x + turns * span.turn, line[i].y, line[i].z};
    for (double more = 0; (more = std::clamp(span.turns_home(next.x), -1.0, 1.0)) != 0;
         turns += more) {
      if (!piece.empty() && is_finite(piece.back().xy())) {
        Vertex cut = crossing(piece.back(), next, &Vertex::x, more < 0 ? span.east() : span.west);
        piece.push_back(cut);
        pieces.push_back(moved(std::exchange(piece, {}), 0, span));
        cut.x += more * span.turn;
        piece.push_back(cut);
      }
      next.x = line[i].x + (turns + more) * span.turn;
    }
    piece.push_back(next);
  }
  pieces.push_back(moved(std::move(piece), 0, span));
  return pieces;
}

std::vector<Path> wrapped_ring(const Path& ring, const LongitudeSpan& span) {
  Path unwound = ring;
  Box box;
  double turns = 0;
  for (std::size_t i = 0; i < ring.size(); ++i) {
    if (i > 0) turns += span.turns_to_add(ring[i - 1].x, ring[i].x);
    unwound[i].x += turns * span.turn;
    box.add(unwound[i].xy());
  }
  if (turns != 0) {
    const double pole = std::copysign(span.turn / 4, box.y.centre());
    unwound.insert(unwound.end(), {Vertex{unwound.back().x, pole, unwound.back().z},
                                   Vertex{unwound[0].x, pole, unwound[0].z}});
  }
  const auto west_of = [&](int copy) { return span.west + copy * span.turn; };
  const auto first = static_cast<int>(std::floor((box.x.min - span.west) / span.turn));
  std::vector<Path> pieces;
  for (int copy = first; copy == first || west_of(copy) < box.x.max; ++copy) {
    const Path east_of_edge = clipped_ring(unwound, &Vertex::x, west_of(copy), 1);
    pieces.push_back(
        moved(clipped_ring(east_of_edge, &Vertex::x, west_of(copy + 1), -1), -copy, span));
  }
  return pieces;
}

}  // namespace spt::source
