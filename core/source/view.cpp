#include "core/source/view.h"

namespace spt::source {
namespace {

// What a window shows of some paths. Where no outline passes, its centre stands for all of it.
struct Impression {
  double outline = 0;  // In pixels.
  bool holds_centre = false;

  void add(const Path& path, const View& view) {
    constexpr double kOutlineOfPoint = 2;
    const Point centre = {view.window.x.centre(), view.window.y.centre()};
    for (std::size_t i = 0; i < path.size(); ++i) {
      const Point a = view.to_pixel(path[i > 0 ? i - 1 : 0].xy());
      const Point b = view.to_pixel(path[i].xy());
      const double length = path.size() == 1 ? kOutlineOfPoint : std::hypot(b.x - a.x, b.y - a.y);
      outline += length * std::max(0.0, stretch_within(a, b, view.window).size());
      if ((a.y < centre.y) != (b.y < centre.y) &&
          std::lerp(a.x, b.x, (centre.y - a.y) / (b.y - a.y)) < centre.x)
        holds_centre = !holds_centre;
    }
  }
};

}  // namespace

bool View::shows_jump_in(const Box& map) const {
  // The short way, which is not drawn, lies just beyond the part on either side.
  const Range x = map.x.padded(map.x.size() / 8);
  return !map.empty() && bounds_of({x, map.y}, to_pixel).padded(1).meets(window);
}

bool View::shows_difference(const Path& whole, const std::vector<Path>& pieces,
                            bool is_ring) const {
  constexpr double kCurveOverChord = 1e-3;  // The pieces follow curves, and are a little longer.
  Impression drawn;
  Impression right;
  drawn.add(whole, *this);
  for (const Path& piece : pieces) right.add(piece, *this);
  return std::abs(drawn.outline - right.outline) > 1 + kCurveOverChord * right.outline ||
         (is_ring && drawn.holds_centre != right.holds_centre);
}

}  // namespace spt::source
