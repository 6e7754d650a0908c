#include "core/source/domain.h"

#include <map>
#include <utility>

namespace spt::source {
namespace {

// A cell at depth d is 360 / 2^d degrees wide, and half as high.
constexpr int kFirstSampledDepth = 5;
constexpr int kFirstShrinkingDepth = 8;
// The margin of a horizon or a pole is then at most 0.2 degree. A horizon is seen edge-on, so on
// the map that is under 100 m.
constexpr int kHorizonDepth = 11;
constexpr int kInterruptionDepth = 14;  // A margin of at most 2.5 km.
constexpr int kCellSamples = 5;         // On each side.

double area_of(const Path& ring) {
  double twice = 0;
  for (std::size_t i = 1; i < ring.size(); ++i)
    twice += (ring[i].x - ring[i - 1].x) * (ring[i].y + ring[i - 1].y - 2 * ring[0].y);
  return std::abs(twice) / 2;
}

bool runs_along_border(const Vertex& a, const Vertex& b, const Box& box) {
  return (a.x == b.x && (a.x == box.x.min || a.x == box.x.max)) ||
         (a.y == b.y && (a.y == box.y.min || a.y == box.y.max));
}

// Whether clipping has left only edges that run to and fro along the border of `box`.
bool is_void(const Path& ring, const Box& box) {
  for (std::size_t i = 1; i < ring.size(); ++i) {
    if (!runs_along_border(ring[i - 1], ring[i], box)) return false;
  }
  return area_of(ring) < box.x.size() * box.y.size() / 2;
}

}  // namespace

// Joins the pieces of a ring that lie in several cells. Where two cells both have an edge along
// their common border, the two cancel. What remains is chained into closed rings.
class Domain::Outline {
 public:
  void add(const Path& piece, const Box& cell) {
    bool in_run = false;
    for (std::size_t i = 1; i < piece.size(); ++i) {
      const Vertex& a = piece[i - 1];
      const Vertex& b = piece[i];
      if (runs_along_border(a, b, cell)) {
        std::vector<double>& ends = a.x == b.x ? meridians_[a.x] : parallels_[a.y];
        ends.insert(ends.end(), {a.x == b.x ? a.y : a.x, a.x == b.x ? b.y : b.x});
        in_run = false;
        continue;
      }
      if (!std::exchange(in_run, true)) runs_.push_back({a});
      runs_.back().push_back(b);
    }
  }

  void move_rings_to(std::vector<Path>& rings) {
    add_uncancelled(meridians_, &Vertex::x, &Vertex::y);
    add_uncancelled(parallels_, &Vertex::y, &Vertex::x);
    const auto key = [](const Vertex& vertex) { return std::pair(vertex.x, vertex.y); };
    std::multimap<std::pair<double, double>, Path*> by_end;
    for (Path& run : runs_) by_end.insert({{key(run.front()), &run}, {key(run.back()), &run}});
    // An even number of runs end at every point, so a walk can only stop where it began.
    for (Path& first : runs_) {
      Path ring = std::exchange(first, {});
      while (!ring.empty() && key(ring.back()) != key(ring.front())) {
        const auto found = by_end.find(key(ring.back()));
        if (found == by_end.end()) break;
        Path run = std::exchange(*by_end.extract(found).mapped(), {});
        if (run.empty()) continue;
        if (key(run.front()) != key(ring.back())) std::ranges::reverse(run);
        ring.insert(ring.end(), run.begin() + 1, run.end());
      }
      if (!ring.empty()) rings.push_back(std::move(ring));
    }
  }

 private:
  /// For each grid line, the ends of the edges along it.
  using Ends = std::map<double, std::vector<double>>;

  void add_uncancelled(Ends& lines, Axis across, Axis along) {
    for (auto& [position, ends] : lines) {
      std::ranges::sort(ends);
      Path kept;
      for (const double end : ends) {
        if (!kept.empty() && kept.back().*along == end) {
          kept.pop_back();
        } else {
          kept.emplace_back().*across = position;
          kept.back().*along = end;
        }
      }
      for (std::size_t i = 1; i < kept.size(); i += 2) runs_.push_back({kept[i - 1], kept[i]});
    }
  }

  Ends meridians_;
  Ends parallels_;
  std::vector<Path> runs_;
};

void Domain::classify(Cell& cell, const Cell& parent, const project::Transformer& to_map) const {
  if (cell.depth < kFirstSampledDepth) return;
  const project::SampledImage image = project::sample_image(cell.box, to_map, kCellSamples);
  cell.image_size = std::max(image.samples.x.size(), image.samples.y.size());
  // Near a pointed pole the map bends sharply at every scale, but a smaller cell still has a
  // smaller image. Across a tear it has not.
  const bool shrinks = cell.depth >= kFirstShrinkingDepth && image.failures == 0 &&
                       cell.image_size < 0.9 * parent.image_size;
  const bool at_pole = cell.box.y.min == root_.box.y.min || cell.box.y.max == root_.box.y.max;
  const int deepest = image.failures > 0 || at_pole ? kHorizonDepth : kInterruptionDepth;
  if (image.whole || shrinks) {
    cell.state = State::shown;
  } else if (image.samples.empty() || cell.depth >= deepest) {
    cell.state = State::hidden;
  }
}

const std::array<Domain::Cell, 4>& Domain::quarters_of(const Cell& cell,
                                                       const project::Transformer& to_map) const {
  std::call_once(cell.divided, [&] {
    const auto half = [](const Range& range, bool upper) {
      return upper ? Range{range.centre(), range.max} : Range{range.min, range.centre()};
    };
    cell.quarters = std::make_unique<std::array<Cell, 4>>();
    for (std::size_t i = 0; i < 4; ++i) {
      Cell& quarter = (*cell.quarters)[i];
      quarter.box = {half(cell.box.x, i % 2 == 1), half(cell.box.y, i >= 2)};
      quarter.depth = cell.depth + 1;
      classify(quarter, cell, to_map);
    }
  });
  return *cell.quarters;
}

void Domain::add_cover(const Cell& cell, const Box& box, const project::Transformer& to_map,
                       Cover& cover) const {
  if ((cover.any_shown && cover.any_hidden) || !cell.box.meets(box)) return;
  if (cell.state != State::mixed) {
    (cell.state == State::shown ? cover.any_shown : cover.any_hidden) = true;
    return;
  }
  for (const Cell& quarter : quarters_of(cell, to_map)) add_cover(quarter, box, to_map, cover);
}

Domain::Cover Domain::cover_of(const Box& box, const project::Transformer& to_map) const {
  Cover cover;
  add_cover(root_, box, to_map, cover);
  return cover;
}

void Domain::find_hidden(const Cell& cell, Point a, Point b, const project::Transformer& to_map,
                         std::vector<Range>& stretches) const {
  if (cell.state == State::shown) return;
  const Range inside = stretch_within(a, b, cell.box);
  if (!(inside.size() > 0)) return;
  if (cell.state == State::hidden) return stretches.push_back(inside);
  for (const Cell& quarter : quarters_of(cell, to_map))
    find_hidden(quarter, a, b, to_map, stretches);
}

bool Domain::clip_line(const Path& line, const project::Transformer& to_map,
                       std::vector<Path>& pieces) const {
  bool any_hidden = false;
  bool in_piece = false;
  std::vector<Range> hidden;
  for (std::size_t i = 1; i < line.size(); ++i) {
    const Vertex& a = line[i - 1];
    const Vertex& b = line[i];
    hidden.clear();
    if (is_finite(a.xy()) && is_finite(b.xy())) find_hidden(root_, a.xy(), b.xy(), to_map, hidden);
    std::ranges::sort(hidden, {}, &Range::min);
    double from = 0;
    const auto keep_until = [&](double to) {
      if (to <= from) return;
      if (!std::exchange(in_piece, true)) pieces.push_back({from == 0 ? a : between(a, b, from)});
      pieces.back().push_back(to == 1 ? b : between(a, b, to));
    };
    for (const Range& stretch : hidden) {
      keep_until(stretch.min);
      from = std::max(from, stretch.max);
      in_piece = false;
      any_hidden = true;
    }
    keep_until(1);
  }
  return any_hidden;
}

bool Domain::add_shown(const Cell& cell, const Path& ring, const project::Transformer& to_map,
                       Outline& outline) const {
  if (is_void(ring, cell.box)) return false;
  if (cell.state == State::shown) outline.add(ring, cell.box);
  if (cell.state != State::mixed) return cell.state == State::hidden;
  bool any_hidden = false;
  for (const int east : {0, 1}) {
    const Path half = clipped_ring(ring, &Vertex::x, cell.box.x.centre(), 2 * east - 1);
    for (const int north : {0, 1}) {
      any_hidden |= add_shown(quarters_of(cell, to_map)[east + 2 * north],
                              clipped_ring(half, &Vertex::y, cell.box.y.centre(), 2 * north - 1),
                              to_map, outline);
    }
  }
  return any_hidden;
}

bool Domain::clip_ring(const Path& ring, const project::Transformer& to_map,
                       std::vector<Path>& pieces) const {
  Outline outline;
  const bool any_hidden = add_shown(root_, ring, to_map, outline);
  if (any_hidden) {
    outline.move_rings_to(pieces);
  } else {
    pieces.push_back(ring);
  }
  return any_hidden;
}

}  // namespace spt::source
