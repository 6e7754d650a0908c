#include "core/fill/void.h"

#include <array>
#include <cmath>

#include "core/common/progress.h"

namespace spt::fill {
namespace {

constexpr std::array<Offset, 8> kNeighbours = {
    {{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}};
constexpr std::span kSides = std::span(kNeighbours).first(4);

// A step of more than this many times the usual one is a cliff.
constexpr double kCliffSteps = 4;

// The median. Level cells are left out unless they are nearly all, since lakes and terraces say
// nothing of the slopes between them.
double usual_of(std::vector<double> steps) {
  constexpr std::size_t kFewestSloping = 8;
  const auto sloping =
      static_cast<std::size_t>(std::ranges::count_if(steps, [](double step) { return step > 0; }));
  if (sloping >= std::max(kFewestSloping, steps.size() / 5)) std::erase(steps, 0);
  return steps.empty() ? kInfinity : median_of(steps);
}

}  // namespace

int Void::rim_depth(std::optional<double> tension, std::size_t cells) {
  if (tension) return *tension == 1 ? 1 : 2;
  return static_cast<int>(std::clamp<double>(std::sqrt(cells) / 2, kShallowestRim, kDeepestRim));
}

Void::Void(std::span<const Run> runs, const Bounds& window, const Cells& known,
           std::optional<double> tension, std::span<const double> aspects)
    : unknowns_(window.width(), window.height()),
      rim_(unknowns_),
      aspects_(aspects.subspan(window.top, window.height() + std::size_t{2})),
      tension_(tension.value_or(kTensionOfOpenGround)) {
  for (const Run& run : runs)
    unknowns_.add(run.y - window.top, run.left - window.left, run.right - window.left);
  const Runs around = widened(unknowns_, rim_depth(tension, window.cells));
  for (const Run& near : around.all()) {
    for (const Run& run : known.runs.row_from(near.left + window.left, near.y + window.top)) {
      const int left = std::max(run.left, near.left + window.left);
      const int right = std::min(run.right, near.right + window.left);
      if (left >= right) break;
      rim_.add(near.y, left - window.left, right - window.left);
      rim_values_.insert(rim_values_.end(), known.of(run) + (left - run.left),
                         known.of(run) + (right - run.left));
    }
  }
  const double allowance = tension ? kInfinity : suit_to_ground(window, known.runs);
  (tension ? around : widened(unknowns_, 2)).for_each([&](int x, int y, std::size_t) {
    if (!unknowns_.find(x, y)) values_.add(known_at(x, y));
  });
  // The exact harmonic surface stays within its rim's values, so there this only removes error.
  limits_ = values_.padded(tension_ == 1 ? 0 : allowance);
}

double Void::known_at(int x, int y) const {
  const std::optional<std::size_t> cell = rim_.find(x, y);
  return cell ? rim_values_[*cell] : kAbsent;
}

bool Void::touches(int x, int y) const {
  return std::ranges::any_of(
      kSides, [&](Offset to) { return unknowns_.find(x + to.x, y + to.y).has_value(); });
}

// For the cells that have both, the greater of their steps to the right and downwards.
std::vector<double> Void::steps_in(const Runs& cells) const {
  std::vector<double> steps;
  cells.for_each([&](int x, int y, std::size_t) {
    const double own = known_at(x, y);
    const double across = std::abs(known_at(x + 1, y) - own);
    const double down = std::abs(known_at(x, y + 1) - own);
    if (across + down >= 0) steps.push_back(std::max(across, down));
  });
  return steps;
}

// Whether a step mostly tells of the next, as in terrain and not in noise or terraces.
bool Void::has_steady_slopes() const {
  constexpr double kMostChange = 0.8;
  double steps = 0;
  double changes = 0;
  rim_.for_each([&](int x, int y, std::size_t cell) {
    for (const Offset to : {Offset{1, 0}, Offset{0, 1}}) {
      const double before = rim_values_[cell] - known_at(x - to.x, y - to.y);
      const double after = known_at(x + to.x, y + to.y) - rim_values_[cell];
      if (std::isnan(after - before)) continue;
      steps += std::abs(after);
      changes += std::abs(after - before);
    }
  });
  return changes <= kMostChange * steps;
}

// The greatest of some steps further on in one direction. A hillside goes on there, and a cliff
// does not.
double Void::step_beyond(int x, int y, Offset to) const {
  double most = 0;
  for (int away = 5; away <= 7; ++away) {
    const auto value_at = [&](int steps) { return known_at(x + steps * to.x, y + steps * to.y); };
    most = std::fmax(most, std::abs(value_at(away + 1) - value_at(away)));
  }
  return most;
}

// Adds the cells that can be reached from `start` without a step above `limit`, if they are few.
void Void::add_spike(Offset start, double limit, std::vector<std::size_t>& dropped) const {
  const std::size_t most_cells = std::min<std::size_t>(rim_.cells() / 8, 25);
  std::vector<Offset> spike = {start};
  for (std::size_t next = 0; next < spike.size(); ++next) {
    if (spike.size() > most_cells) return;
    for (const Offset step : kSides) {
      const Offset from = spike[next];
      const Offset to = {from.x + step.x, from.y + step.y};
      if (std::abs(known_at(to.x, to.y) - known_at(from.x, from.y)) <= limit &&
          std::ranges::none_of(spike,
                               [&](Offset known) { return known.x == to.x && known.y == to.y; }))
        spike.push_back(to);
    }
  }
  for (const Offset at : spike) dropped.push_back(rim_.find(at.x, at.y).value());
}

// Behind a cell of the void's edge, a cliff would give it a slope, so the far side is dropped.
// Along the edge it would twist the surface, so both sides are. Returns
// whether there was any.
bool Void::drop_cliffs(const Runs& edge, double usual) {
  std::vector<std::size_t> dropped;
  std::vector<Offset> on_a_brink;
  edge.for_each([&](int x, int y, std::size_t) {
    for (const Offset to : kNeighbours) {
      const double limit = kCliffSteps * usual * (std::abs(to.x) + std::abs(to.y));
      const double step = std::abs(known_at(x + to.x, y + to.y) - known_at(x, y));
      if (!(step > limit) ||
          step <= kCliffSteps * std::max(step_beyond(x, y, to), step_beyond(x, y, {-to.x, -to.y})))
        continue;
      if (to.x != 0 && to.y != 0 && !touches(x + to.x, y + to.y)) continue;
      dropped.push_back(rim_.find(x + to.x, y + to.y).value());
      on_a_brink.push_back({x, y});
    }
  });
  if (dropped.empty()) return false;
  for (const Offset at : on_a_brink) add_spike(at, kCliffSteps * usual, dropped);
  const std::vector<double> given = rim_values_;
  for (const std::size_t cell : dropped) rim_values_[cell] = kAbsent;
  // A hole without a known cell at its side would be undecided, and gets them all back.
  const Parts holes(unknowns_, 1);
  for (std::size_t i = 0; i < holes.size(); ++i) {
    std::vector<std::size_t> sides;
    for (const Run& run : holes[i]) {
      for (int x = run.left; x < run.right; ++x) {
        for (const Offset to : kSides) {
          if (const auto cell = rim_.find(x + to.x, run.y + to.y)) sides.push_back(*cell);
        }
      }
    }
    if (std::ranges::all_of(sides,
                            [&](std::size_t cell) { return std::isnan(rim_values_[cell]); })) {
      for (const std::size_t cell : sides) rim_values_[cell] = given[cell];
    }
  }
  return true;
}

// Returns how far the surface may leave the range of the rim.
double Void::suit_to_ground(const Bounds& window, const Runs& raster) {
  const Runs edge = without(widened(unknowns_, 1), unknowns_);
  std::size_t known_sides = 0;
  edge.for_each([&](int x, int y, std::size_t) { known_sides += rim_.find(x, y) ? 1 : 0; });
  std::size_t open_sides = edge.cells() - known_sides;
  for (const Run& run : unknowns_.all()) {
    const int y = run.y + window.top;
    open_sides += (y == 0 || y + 1 == raster.height() ? run.size() : 0) +
                  (run.left + window.left == 0 ? 1 : 0) +
                  (run.right + window.left == raster.width() ? 1 : 0);
  }
  // Lines and points, such as burned contours, have no ground behind them, and so no slopes.
  const std::vector<double> steps = steps_in(rim_);
  if (10 * steps.size() < rim_.cells()) return kInfinity;
  // Towards an open side, nothing would stop a slope that carries far.
  if (2 * rim_.cells() >= 3 * known_sides && 8 * open_sides <= known_sides && has_steady_slopes())
    tension_ = kTensionOfAnEnclosedVoid;
  double usual = usual_of(steps);
  // The walls of a quarry can take up most of the rim, and then only its outside shows the ground.
  if (const int depth = rim_depth({}, window.cells); depth > kShallowestRim)
    usual = std::min(usual,
                     usual_of(steps_in(without(rim_, widened(unknowns_, depth - kShallowestRim)))));
  // Among whole numbers, a step of one is rounding.
  if (std::ranges::all_of(rim_values_, [](double value) { return value == std::trunc(value); }))
    usual = std::max(usual, 1 / kCliffSteps);
  if (!drop_cliffs(edge, usual)) return kInfinity;
  const double radius = 2 * fraction(unknowns_.cells(), known_sides);
  return usual * radius;
}

Problem Void::outline() const {
  return {unknowns_.width(), unknowns_.height(), tension_, aspects_, nullptr, nullptr, values_};
}

void Void::write_cells(double* cells) const {
  const std::ptrdiff_t width = unknowns_.width();
  std::fill_n(cells, width * unknowns_.height(), kAbsent);
  for (const Run& run : unknowns_.all())
    std::fill_n(cells + run.y * width + run.left, run.size(), kUnknown);
  rim_.for_each([&](int x, int y, std::size_t cell) { cells[y * width + x] = rim_values_[cell]; });
}

Equation Void::equation_at(int x, int y, double& right_side) const {
  Equation cells;  // As Problem::cells has them.
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = std::abs(dy) - 2; dx <= 2 - std::abs(dy); ++dx)
      cells(dx, dy) = unknowns_.find(x + dx, y + dy) ? kUnknown : known_at(x + dx, y + dy);
  }
  Equation equation = smoothness_equation(
      tension_, &aspects_[y + 1U], [&](int dx, int dy) { return !std::isnan(cells(dx, dy)); });
  const Scale scale = scale_of(values_);
  right_side = 0;
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) {
      if (equation(dx, dy) == 0 || cells(dx, dy) == kUnknown) continue;
      right_side -= equation(dx, dy) * scale.reduced(cells(dx, dy));
      equation(dx, dy) = 0;
    }
  }
  return equation;
}

}  // namespace spt::fill
