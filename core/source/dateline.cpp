#include "core/source/dateline.h"

#include <utility>

namespace spt::source {
namespace {

using format::Geometries;
using format::PartKind;

struct Vertex {
  double x, y, z;
};
using Path = std::vector<Vertex>;

// Coordinates this many turns out are not longitudes, and are left alone.
constexpr double kMaxTurns = 4;

// The whole turns to add to `to` so that the segment goes the short way.
double turns_to_add(double from, double to, double turn) {
  const double turns = (from - to) / turn;
  const bool jumps =
      std::abs(turns) > 0.5 && std::abs(turns) < kMaxTurns && std::abs(std::abs(turns) - 1) > 1e-12;
  return jumps ? std::round(turns) : 0;
}

Vertex at_longitude(const Vertex& a, const Vertex& b, double x) {
  const double t = (x - a.x) / (b.x - a.x);
  return {x, std::lerp(a.y, b.y, t), std::lerp(a.z, b.z, t)};
}

// Sutherland and Hodgman's clipping, against one meridian. `side` is 1 to keep what lies east of
// it.
Path clipped_ring(const Path& ring, double x, double side) {
  Path out;
  for (std::size_t i = 0; i < ring.size(); ++i) {
    const Vertex& a = ring[i];
    const Vertex& b = ring[(i + 1) % ring.size()];
    if ((a.x - x) * side >= 0) out.push_back(a);
    if ((a.x - x) * (b.x - x) < 0) out.push_back(at_longitude(a, b, x));
  }
  if (!out.empty() && (out.front().x != out.back().x || out.front().y != out.back().y))
    out.push_back(out.front());
  return out;
}

class Wrapper {
 public:
  Wrapper(const Geometries& source, const LongitudeSpan& span) : source_(source), span_(span) {}

  Geometries run() {
    for (std::size_t feature = 0; feature < source_.size(); ++feature) {
      for (auto part = source_.part_starts[feature]; part < source_.part_starts[feature + 1];
           ++part)
        add_part(part);
      out_.end_feature(source_.types[feature]);
    }
    return std::move(out_);
  }

 private:
  Path read(std::uint32_t part) const {
    Path path;
    for (std::uint32_t i = source_.point_starts[part]; i < source_.point_starts[part + 1]; ++i) {
      path.push_back(
          {source_.points[i].x, source_.points[i].y, source_.z.empty() ? 0 : source_.z[i]});
    }
    return path;
  }

  void write(const Path& path, double turns, PartKind kind) {
    for (const Vertex& vertex : path) {
      double x = vertex.x + turns * span_.turn;
      const double inset = span_.projected ? 1e-11 * span_.turn : 0;  // Under half a millimetre.
      if (std::abs(x - span_.west) < inset) x = span_.west + inset;
      if (std::abs(x - span_.east()) < inset) x = span_.east() - inset;
      out_.points.push_back({x, vertex.y});
      if (!source_.z.empty()) out_.z.push_back(vertex.z);
    }
    out_.end_part(kind);
  }

  // The turns that bring a longitude into the span.
  double turns_home(double x) const {
    const double turns = -std::floor((x - span_.west) / span_.turn);
    return x == span_.east() || !(std::abs(turns) < kMaxTurns) ? 0 : turns;
  }

  void add_part(std::uint32_t part) {
    const Path path = read(part);
    const PartKind kind = source_.part_kinds[part];
    if (path.empty()) return write(path, 0, kind);
    if (kind == PartKind::point) return write(path, turns_home(path[0].x), kind);
    if (kind == PartKind::line) return add_line(path);
    add_ring(path, kind);
  }

  void add_line(const Path& line) {
    Path piece;
    double turns = turns_home(line[0].x);
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (i > 0) turns += turns_to_add(line[i - 1].x, line[i].x, span_.turn);
      Vertex next = {line[i].x + turns * span_.turn, line[i].y, line[i].z};
      for (double more = 0; (more = std::clamp(turns_home(next.x), -1.0, 1.0)) != 0;
           turns += more) {
        if (!piece.empty() && is_finite({piece.back().x, piece.back().y})) {
          Vertex cut = at_longitude(piece.back(), next, more < 0 ? span_.east() : span_.west);
          piece.push_back(cut);
          write(std::exchange(piece, {}), 0, PartKind::line);
          cut.x += more * span_.turn;
          piece.push_back(cut);
        }
        next.x = line[i].x + (turns + more) * span_.turn;
      }
      piece.push_back(next);
    }
    write(piece, 0, PartKind::line);
  }

  // The fill is even-odd over a polygon's rings, so each ring can be cut on its own, and its pieces
  // are simply more rings.
  void add_ring(const Path& stored, PartKind kind) {
    Path ring = stored;
    Box box;
    double turns = 0;
    for (std::size_t i = 0; i < ring.size(); ++i) {
      if (!is_finite({ring[i].x, ring[i].y}) || std::abs(ring[i].x) > kMaxTurns * span_.turn)
        return write(stored, 0, kind);
      if (i > 0) turns += turns_to_add(stored[i - 1].x, stored[i].x, span_.turn);
      ring[i].x += turns * span_.turn;
      box.add(Point{ring[i].x, ring[i].y});
    }
    if (box.x.min >= span_.west && box.x.max <= span_.east() && turns == 0)
      return write(ring, 0, kind);
    if (turns != 0) {
      const double pole = std::copysign(span_.turn / 4, box.y.centre());
      ring.insert(ring.end(),
                  {Vertex{ring.back().x, pole, ring.back().z}, Vertex{ring[0].x, pole, ring[0].z}});
    }
    const auto first = static_cast<std::int64_t>(std::floor((box.x.min - span_.west) / span_.turn));
    for (std::int64_t copy = first; copy == first || west_of(copy) < box.x.max; ++copy) {
      write(clipped_ring(clipped_ring(ring, west_of(copy), 1), west_of(copy + 1), -1),
            -static_cast<double>(copy), std::exchange(kind, PartKind::inner_ring));
    }
  }

  double west_of(std::int64_t copy) const {
    return span_.west + static_cast<double>(copy) * span_.turn;
  }

  const Geometries& source_;
  LongitudeSpan span_;
  Geometries out_;
};

}  // namespace

std::uint64_t count_jumps(const Geometries& geometries, const LongitudeSpan& span) {
  const auto placed = [&](double x) {
    const bool moves = span.projected && (x < span.west || x > span.east());
    return moves ? x - span.turn * std::floor((x - span.west) / span.turn) : x;
  };
  std::uint64_t jumps = 0;
  for (std::size_t part = 0; part < geometries.part_kinds.size(); ++part) {
    for (std::uint32_t i = geometries.point_starts[part] + 1; i < geometries.point_starts[part + 1];
         ++i) {
      const double from = placed(geometries.points[i - 1].x);
      const double to = placed(geometries.points[i].x);
      if (std::abs(from - to) > span.turn / 2 && turns_to_add(from, to, span.turn) != 0) ++jumps;
    }
  }
  return jumps;
}

Geometries wrapped(const Geometries& geometries, const LongitudeSpan& span) {
  return Wrapper(geometries, span).run();
}

}  // namespace spt::source
