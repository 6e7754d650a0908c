#include "core/fill/runs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/common/pages.h"

namespace spt::fill {
namespace {

struct Interval {
  std::int64_t left;
  std::int64_t right;
};

// Keeps what lies inside `row`, at least `margin` from the cells outside it. The raster's sides are
// no such cells.
void keep_inside(std::vector<Interval>& kept, std::span<const Run> row, std::int64_t margin,
                 int width) {
  std::vector<Interval> narrowed;
  for (const Interval& interval : kept) {
    auto run =
        std::ranges::partition_point(row, [&](const Run& r) { return r.right <= interval.left; });
    for (; run != row.end() && run->left < interval.right; ++run) {
      const std::int64_t left = std::max(interval.left, run->left == 0 ? 0 : run->left + margin);
      const std::int64_t right =
          std::min(interval.right, run->right == width ? width : run->right - margin);
      if (left < right) narrowed.push_back({left, right});
    }
  }
  kept = std::move(narrowed);
}

// For each run, the first run of its part.
std::vector<std::size_t> leaders_of(const Runs& set, int steps) {
  const std::span<const Run> runs = set.all();
  std::vector<std::size_t> leaders(runs.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader = [&](std::size_t run) {
    while (leaders[run] != run) run = leaders[run] = leaders[leaders[run]];
    return run;
  };
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (int up = 0; up <= steps; ++up) {
      const int across = steps - up;
      for (const Run& other : set.row_from(runs[i].left - across, runs[i].y - up)) {
        if (other.left - across >= runs[i].right) break;
        const std::size_t a = leader(i);
        const std::size_t b = leader(static_cast<std::size_t>(&other - runs.data()));
        leaders[std::max(a, b)] = std::min(a, b);
      }
    }
  }
  for (std::size_t& entry : leaders) entry = leaders[entry];
  return leaders;
}

// Each run reaches from `up` rows above it to `down` below, and `reach` says how far in row y.
Runs grown(const Runs& set, int up, int down, const auto& reach) {
  Runs out(set.width(), set.height());
  std::vector<Interval> reached;
  for (int y = 0; y < set.height(); ++y) {
    reached.clear();
    for (const Run& run : set.rows(y - down, std::int64_t{y} + up + 1))
      reached.push_back(reach(run, y));
    std::ranges::sort(reached, {}, &Interval::left);
    for (const Interval& interval : reached) out.add(y, interval.left, interval.right);
  }
  return out;
}

}  // namespace

void Runs::add(int y, std::int64_t left, std::int64_t right) {
  const auto from = static_cast<int>(std::clamp<std::int64_t>(left, 0, width_));
  const auto to = static_cast<int>(std::clamp<std::int64_t>(right, 0, width_));
  if (from >= to) return;
  if (!runs_.empty() && runs_.back().y == y && runs_.back().right >= from) {
    runs_.back().right = std::max(runs_.back().right, to);
    return;
  }
  row_starts_.resize(static_cast<std::size_t>(y) + 1, runs_.size());
  runs_.push_back({y, from, to, cells()});
}

std::span<const Run> Runs::rows(std::int64_t top, std::int64_t bottom) const {
  const auto start = [&](std::int64_t y) {
    const auto row = static_cast<std::size_t>(std::max<std::int64_t>(y, 0));
    return row < row_starts_.size() ? row_starts_[row] : runs_.size();
  };
  return all().subspan(start(top), start(bottom) - start(top));
}

std::span<const Run> Runs::row_from(int x, int y) const {
  const std::span<const Run> runs = row(y);
  return {std::ranges::partition_point(runs, [&](const Run& run) { return run.right <= x; }),
          runs.end()};
}

std::optional<std::size_t> Runs::find(int x, int y) const {
  const std::span<const Run> runs = row_from(x, y);
  if (runs.empty() || runs.front().left > x) return std::nullopt;
  return runs.front().first + static_cast<std::size_t>(x - runs.front().left);
}

Cells::Cells(Runs set) : runs(std::move(set)), values(host_array<double>(runs.cells())) {}

Runs without(const Runs& set, const Runs& removed) {
  Runs out(set.width(), set.height());
  for (const Run& run : set.all()) {
    int left = run.left;
    for (const Run& gap : removed.row_from(run.left, run.y)) {
      if (gap.left >= run.right) break;
      out.add(run.y, left, gap.left);
      left = gap.right;
    }
    out.add(run.y, left, run.right);
  }
  return out;
}

Runs united(const Runs& a, const Runs& b) {
  std::vector<Run> both(a.all().size() + b.all().size());
  const auto start = [](const Run& run) { return std::pair(run.y, run.left); };
  std::ranges::merge(a.all(), b.all(), both.begin(), {}, start, start);
  Runs out(a.width(), a.height());
  for (const Run& run : both) out.add(run.y, run.left, run.right);
  return out;
}

Runs complement(const Runs& set) {
  Runs everything(set.width(), set.height());
  for (int y = 0; y < set.height(); ++y) everything.add(y, 0, set.width());
  return without(everything, set);
}

Runs widened(const Runs& set, int steps) {
  return grown(set, steps, steps, [&](const Run& run, int y) -> Interval {
    const std::int64_t across = steps - std::abs(run.y - y);
    return {run.left - across, run.right + across};
  });
}

Runs boxed(const Runs& set, int before, int after) {
  return grown(set, before, after, [&](const Run& run, int) -> Interval {
    return {run.left - before, std::int64_t{run.right} + after};
  });
}

Runs deeper_than(const Runs& set, double distance) {
  Runs out(set.width(), set.height());
  distance = std::min(distance, 1.0 * set.width() + set.height());
  std::vector<Interval> kept;
  for (int y = 0; y < set.height(); ++y) {
    kept = {{0, set.width()}};
    const auto rows =
        static_cast<int>(std::min<double>(distance, std::max(y, set.height() - 1 - y)));
    for (int away = 0; away <= rows && !kept.empty(); ++away) {
      const auto margin =
          static_cast<std::int64_t>(std::sqrt(distance * distance - 1.0 * away * away));
      if (away <= y) keep_inside(kept, set.row(y - away), margin, set.width());
      if (away < set.height() - y) keep_inside(kept, set.row(y + away), margin, set.width());
    }
    for (const Interval& interval : kept) out.add(y, interval.left, interval.right);
  }
  return out;
}

Parts::Parts(const Runs& set, int steps) : runs_(set.all().size()), starts_{0} {
  const std::vector<std::size_t> leaders = leaders_of(set, steps);
  std::vector<std::size_t> places(leaders.size());  // First counts, then where the next run goes.
  for (const std::size_t leader : leaders) ++places[leader];
  for (std::size_t i = 0; i < leaders.size(); ++i) {
    if (leaders[i] == i) {
      const std::size_t start = starts_.back();
      starts_.push_back(start + places[i]);
      places[i] = start;
    }
    runs_[places[leaders[i]]++] = set.all()[i];
  }
}

Bounds Bounds::of(std::span<const Run> runs) {
  Bounds bounds = {runs.front().left, runs.front().y, runs.front().right, runs.back().y + 1, 0};
  for (const Run& run : runs) {
    bounds.left = std::min(bounds.left, run.left);
    bounds.right = std::max(bounds.right, run.right);
    bounds.cells += run.size();
  }
  return bounds;
}

Runs chosen_cells(const Runs& missing, const HoleLimits& limits) {
  Runs chosen = missing;
  if (limits.inner_only || limits.most_cells) {
    const Parts holes(missing, 1);
    std::vector<Run> kept;
    for (std::size_t i = 0; i < holes.size(); ++i) {
      const Bounds hole = Bounds::of(holes[i]);
      const bool is_inner = hole.left > 0 && hole.top > 0 && hole.right < missing.width() &&
                            hole.bottom < missing.height();
      if ((is_inner || !limits.inner_only) && hole.cells <= limits.most_cells.value_or(hole.cells))
        kept.insert(kept.end(), holes[i].begin(), holes[i].end());
    }
    std::ranges::sort(kept, {}, &Run::first);
    chosen = Runs(missing.width(), missing.height());
    for (const Run& run : kept) chosen.add(run.y, run.left, run.right);
  }
  return limits.farthest ? without(chosen, deeper_than(missing, *limits.farthest)) : chosen;
}

}  // namespace spt::fill
