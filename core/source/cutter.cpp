#include "core/source/cutter.h"

#include <numbers>

namespace spt::source {
namespace {

using format::PartKind;

// These four are in turns.
constexpr double kStrayLatitude = 1e-8;   // Rounding may put a pole this far beyond its place.
constexpr double kClearOfEdge = 1e-9;     // Rounding cannot take a longitude over an edge this far.
constexpr double kAlwaysStraight = 5e-6;  // About 200 m.
constexpr double kNeverStraight = 1.0 / 36;
// A piece of a curve may stray from its chord by this share of the chord.
constexpr double kMostSag = 5e-4;
constexpr int kMostHalvings = 16;
constexpr double kMostDivisions = 1000;  // Of one segment, whose ends may be absurdly far apart.

Box shifted(const Box& box, double distance) {
  return {{box.x.min + distance, box.x.max + distance}, box.y};
}

// Far from where they are meant to be used, some formulas fold over and put a place where another
// belongs, as UTM's series does a quarter of the globe away. The result fails for those places.
project::Transformer without_folds(project::Transformer to_map, project::Transformer from_map,
                                   double turn) {
  return [forward = std::move(to_map), back = std::move(from_map), turn](double* x, double* y,
                                                                         std::size_t count) {
    constexpr double kMostMiss = 1.0 / 720;  // In turns. Some inverses are rough.
    const std::vector<double> longitudes(x, x + count);
    const std::vector<double> latitudes(y, y + count);
    forward(x, y, count);
    std::vector<double> x_again(x, x + count);
    std::vector<double> y_again(y, y + count);
    back(x_again.data(), y_again.data(), count);
    for (std::size_t i = 0; i < count; ++i) {
      const double across = std::remainder(x_again[i] - longitudes[i], turn) *
                            std::cos(latitudes[i] * 2 * std::numbers::pi / turn);
      if (std::hypot(across, y_again[i] - latitudes[i]) > kMostMiss * turn) x[i] = y[i] = kNaN;
    }
  };
}

}  // namespace

Cutter::Cutter(const Tears& tears, const project::Transformer& layer_to_map) : tears_(tears) {
  if (tears.degrees == Tears::Degrees::in_between) {
    to_degrees_ = tears.to_degrees.make_sampler();
    to_map_ = tears.from_degrees.make_sampler();
  } else {
    (tears.degrees == Tears::Degrees::on_map ? to_degrees_ : to_map_) = layer_to_map;
  }
  to_sample_ = tears.from_map.kind == project::Transformation::Kind::none
                   ? to_map_
                   : without_folds(to_map_, tears.from_map.make_sampler(), tears.span.turn);
}

// Coordinates elsewhere mean a wrong CRS. They are left to fail, and so to be reported.
bool Cutter::is_on_globe(const Box& box) const {
  const double turn = tears_.span.turn;
  return !box.empty() && Range{-3 * turn, 3 * turn}.holds(box.x) &&
         Range{-turn / 4, turn / 4}.padded(kStrayLatitude * turn).holds(box.y);
}

bool Cutter::meets_edge(const Range& longitudes) const {
  if (tears_.intact.holds(longitudes)) return false;
  if (!to_map_) return true;
  // A projection moves longitudes by whole turns itself.
  const LongitudeSpan& span = tears_.span;
  const Range around = longitudes.padded(kClearOfEdge * span.turn);
  return span.turns_home(around.min) != span.turns_home(around.max);
}

Domain::Cover Cutter::cover_of(const Box& box) const {
  const LongitudeSpan& span = tears_.span;
  Domain::Cover all;
  const auto last = static_cast<int>(span.turns_home(box.x.min));
  for (auto turns = static_cast<int>(span.turns_home(box.x.max)); turns <= last; ++turns) {
    const Box home = shifted(box, turns * span.turn).padded(2 * span.inset);
    const Domain::Cover cover = tears_.domain->cover_of(home, to_sample_);
    all = {all.any_shown || cover.any_shown, all.any_hidden || cover.any_hidden};
  }
  return all;
}

std::optional<Box> Cutter::reach_of(const Box& box) const {
  constexpr int kSamplesPerSide = 5;
  const LongitudeSpan& span = tears_.span;
  const std::optional<Box> degrees =
      to_degrees_ ? project::transformed_box(box, to_degrees_, kSamplesPerSide) : box;
  if (!degrees) return Box::everything();
  const bool may_jump = degrees->x.size() > span.turn / 2;
  const bool at_edge = may_jump || meets_edge(degrees->x);
  if (to_map_) {
    const bool may_skirt_pole =
        !tears_.clear_of_poles.holds(degrees->y) && degrees->x.size() > kNeverStraight * span.turn;
    if (at_edge || may_skirt_pole || !is_on_globe(*degrees)) return Box::everything();
    const Domain::Cover cover = cover_of(*degrees);
    if (!cover.any_hidden) return std::nullopt;
    return cover.any_shown || tears_.only_counts ? Box::everything() : Box();
  }
  if (!at_edge) return std::nullopt;
  const double turns = span.turns_home(degrees->x.min);
  if (is_on_globe(*degrees) && !tears_.intact.meets(degrees->x) &&
      turns == span.turns_home(degrees->x.max))
    return shifted(*degrees, turns * span.turn);
  // A ring that goes round a pole is closed along it.
  if (may_jump && span.jumps != LongitudeSpan::Jumps::as_written) return Box::everything();
  Box reach = *degrees;
  reach.x.add({span.west, span.east()});
  return reach;
}

void Cutter::take_to_degrees(std::span<Point> points) const {
  if (to_degrees_) project::transform_each(to_degrees_, points);
}

bool Cutter::jumps(Point from, Point to) const {
  return tears_.layer_turn > 0 && is_jump(from.x, to.x, tears_.layer_turn) &&
         std::abs(from.x - to.x) < tears_.layer_turn &&
         (tears_.longest_segment < kInfinity || tears_.span.turns_to_add(from.x, to.x) == 0);
}

void Cutter::read_path(std::span<const Point> stored, std::span<const Point> degrees,
                       std::span<const double> z) {
  const auto stored_at = [&](std::size_t i) {
    return Vertex{stored[i].x, stored[i].y, z.empty() ? 0 : z[i]};
  };
  path_.clear();
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const Vertex from = stored_at(i > 0 ? i - 1 : 0);
    const Vertex to = stored_at(i);
    const double length = std::abs(to.x - from.x) + std::abs(to.y - from.y);
    const double steps = std::min(std::ceil(length / tears_.longest_segment), kMostDivisions);
    for (int step = 1; step < steps; ++step) {
      Vertex& added = path_.emplace_back(between(from, to, step / steps));
      to_degrees_(&added.x, &added.y, 1);
      if (!is_finite(added.xy())) path_.pop_back();
    }
    path_.push_back({degrees[i].x, degrees[i].y, to.z});
  }
}

Cutter::Course Cutter::course_of_path() const {
  const double turn = tears_.span.turn;
  Course course;
  double turns = 0;
  for (std::size_t i = 0; i < path_.size(); ++i) {
    const Vertex& from = path_[i > 0 ? i - 1 : 0];
    const Vertex& to = path_[i];
    if (std::abs(to.x - from.x) > turn / 2) {
      const double more = tears_.span.turns_to_add(from.x, to.x);
      const bool along_pole = std::abs(from.y + to.y) >= turn / 2 - kStrayLatitude * turn;
      turns += more;
      course.takes_short_way |= more != 0;
      course.has_whole_turn |= !is_jump(from.x, to.x, turn) && !along_pole;
    }
    course.skirts_pole |=
        std::abs(to.x - from.x) > kNeverStraight * turn &&
        !tears_.clear_of_poles.meets({std::min(from.y, to.y), std::max(from.y, to.y)});
    course.is_finite &= is_finite(to.xy());
    if (is_finite(to.xy())) course.box.add(Point{to.x + turns * turn, to.y});
  }
  course.rounds_pole = turns != 0;
  return course;
}

std::vector<Path> Cutter::wrap_path(bool is_ring) const {
  Path path = path_;
  const double pole = tears_.span.turn / 4;
  for (Vertex& vertex : path) vertex.y = std::clamp(vertex.y, -pole, pole);
  return is_ring ? wrapped_ring(path, tears_.span) : wrapped_line(path, tears_.span);
}

Vertex Cutter::on_map(Vertex vertex) const {
  to_map_(&vertex.x, &vertex.y, 1);
  return vertex;
}

// `out` ends with the image of `from`.
void Cutter::add_curve(const Vertex& from, const Vertex& to, const Vertex& to_on_map, int depth,
                       Path& out) const {
  const double length = std::hypot(to.x - from.x, to.y - from.y) / tears_.span.turn;
  if (depth == kMostHalvings || (depth == 0 && !(length > kAlwaysStraight)))
    return out.push_back(to_on_map);
  const Vertex middle = between(from, to, 0.5);
  const Vertex image = on_map(middle);
  const Vertex start = out.back();
  const Point chord = {to_on_map.x - start.x, to_on_map.y - start.y};
  const double size = std::hypot(chord.x, chord.y);
  const double sag_times_size =
      std::abs(chord.x * (image.y - start.y) - chord.y * (image.x - start.x));
  const bool sags = sag_times_size > size * std::max(kMostSag * size, tears_.map_centimetre);
  if (is_finite(image.xy()) && (sags || length > kNeverStraight)) {
    add_curve(from, middle, image, depth + 1, out);
    add_curve(middle, to, to_on_map, depth + 1, out);
  } else {
    out.push_back(to_on_map);
  }
}

Path Cutter::curve_on_map(const Path& path, bool is_ring) const {
  Path out;
  for (std::size_t i = 0; i < path.size(); ++i) {
    const Vertex image = on_map(path[i]);
    // The samples of the domain can miss a speck where the projection fails.
    if (is_ring && !is_finite(image.xy())) continue;
    if (out.empty()) {
      out.push_back(image);
    } else {
      add_curve(path[i - 1], path[i], image, 0, out);
    }
  }
  return out;
}

std::optional<std::vector<Path>> Cutter::cut(PartKind kind, std::span<const Point> stored,
                                             std::span<const Point> degrees,
                                             std::span<const double> z) {
  const bool is_ring = kind != PartKind::point && kind != PartKind::line;
  read_path(stored, degrees, z);
  const Course course = course_of_path();
  if (!is_on_globe(course.box) || (is_ring && !course.is_finite)) return std::nullopt;
  const bool rounds_pole = is_ring && course.rounds_pole;
  if (!to_map_) {
    if (!course.takes_short_way && !meets_edge(course.box.x)) return std::nullopt;
    return wrap_path(is_ring);
  }
  if (path_.size() == 1) {
    if (!cover_of(course.box).any_hidden) return std::nullopt;
    Vertex point = path_[0];
    to_sample_(&point.x, &point.y, 1);
    const bool is_hidden = !is_finite(point.xy());
    return is_hidden ? std::optional(std::vector<Path>()) : std::nullopt;
  }
  bool is_torn = meets_edge(course.box.x) || course.has_whole_turn || course.skirts_pole;
  if (!is_torn && !rounds_pole && !cover_of(course.box).any_hidden) return std::nullopt;
  std::vector<Path> pieces;
  for (const Path& piece : wrap_path(is_ring)) {
    is_torn |= is_ring ? tears_.domain->clip_ring(piece, to_sample_, pieces)
                       : tears_.domain->clip_line(piece, to_sample_, pieces);
  }
  if (!is_torn) return std::nullopt;
  for (Path& piece : pieces) piece = curve_on_map(piece, is_ring);
  return pieces;
}

}  // namespace spt::source
