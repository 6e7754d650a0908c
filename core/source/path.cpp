#include "core/source/path.h"

namespace spt::source {

Vertex between(const Vertex& a, const Vertex& b, double t) {
  return {std::lerp(a.x, b.x, t), std::lerp(a.y, b.y, t), std::lerp(a.z, b.z, t)};
}

Vertex crossing(const Vertex& a, const Vertex& b, Axis axis, double value) {
  Vertex out = between(a, b, (value - a.*axis) / (b.*axis - a.*axis));
  out.*axis = value;
  return out;
}

Range stretch_within(Point a, Point b, const Box& box) {
  const auto along = [](double from, double to, const Range& range) -> Range {
    if (from == to) return range.holds({from, to}) ? Range{0, 1} : Range();
    const double first = (range.min - from) / (to - from);
    const double second = (range.max - from) / (to - from);
    return {std::min(first, second), std::max(first, second)};
  };
  const Range x = along(a.x, b.x, box.x);
  const Range y = along(a.y, b.y, box.y);
  return {std::max({x.min, y.min, 0.0}), std::min({x.max, y.max, 1.0})};
}

Path clipped_ring(const Path& ring, Axis axis, double bound, double side) {
  Path out;
  for (std::size_t i = 0; i < ring.size(); ++i) {
    const Vertex& a = ring[i];
    const Vertex& b = ring[(i + 1) % ring.size()];
    if ((a.*axis - bound) * side >= 0) out.push_back(a);
    if ((a.*axis - bound) * (b.*axis - bound) < 0) out.push_back(crossing(a, b, axis, bound));
  }
  if (!out.empty() && (out.front().x != out.back().x || out.front().y != out.back().y))
    out.push_back(out.front());
  return out;
}

}  // namespace spt::source
