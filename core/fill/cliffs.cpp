// A square lies between four cells' centres, and has the column and row of the first.
#include "core/fill/cliffs.h"

#include <array>
#include <cmath>
#include <utility>

#include "core/common/parallel.h"

namespace spt::fill {
namespace {

// A slope is a cliff if it would climb this many intervals to the middle of the open ground beside
// it.
constexpr double kCliffIntervals = 2;
// Contours that are merely dense leave single squares empty. Those count only beside a slope of
// this many intervals a cell.
constexpr double kSheerIntervals = 4;
// In squares. Tension has used up a slope at this distance, so wider ground is no worse.
constexpr int kWidestGround = 6;
constexpr int kFarthestContour = 3;
constexpr int kBandRows = 64;

// As strong as the tension between two cells. Weaker ties are no more accurate, and take more
// iterations.
constexpr double kLooseTie = kTensionOfOpenGround;

std::span<Sample> samples_in(const Samples& samples, int width, int y, int left, int right) {
  if (y < 0 || y + 1 >= std::ssize(samples.row_starts)) return {};
  const std::span row(samples.all.get() + samples.row_starts[y],
                      samples.all.get() + samples.row_starts[y + 1]);
  const auto first_from = [&](int x) {
    return std::ranges::partition_point(
        row, [&](const Sample& s) { return first_cell(s.x, width) < x; });
  };
  return {first_from(left), first_from(right)};
}

// Finds the squares of cliffs in some rows at a time. For one thread.
class CliffFinder {
 public:
  CliffFinder(const Samples& samples, const Runs& gaps)
      : samples_(samples), gaps_(gaps), width_(gaps.width()) {}

  std::vector<Offset> find(int top, int bottom) {
    load(top, bottom);
    std::vector<Offset> found;
    for (int y = top; y < bottom; ++y) {
      int last = -1;
      for (const Sample& sample : samples_in(samples_, width_, y, 0, width_)) {
        const int x = first_cell(sample.x, width_);
        if (std::exchange(last, x) == x) continue;
        const double slope = slope_at(index(x, y)) / samples_.levels.interval_at(sample.value);
        const double radius =
            slope >= kSheerIntervals ? 1 : std::max(std::ceil(kCliffIntervals / slope), 2.0);
        if (radius <= kWidestGround && borders_open_ground(x, y, static_cast<int>(radius)) &&
            (slope >= kSheerIntervals || !gaps_.find(x, y)))
          found.push_back({x, y});
      }
    }
    return found;
  }

 private:
  static constexpr int kMargin = 2 * kWidestGround + 1;
  struct Extremes {
    const Sample* lowest;
    const Sample* highest;
  };

  std::ptrdiff_t pitch() const { return width_ + std::ptrdiff_t{2} * kMargin; }
  std::ptrdiff_t index(int x, int y) const { return (y - top_ + kMargin) * pitch() + x + kMargin; }

  void load(int top, int bottom) {
    top_ = top;
    distances_.assign(pitch() * (bottom - top + 2 * kMargin), kWidestGround);
    extremes_.resize(distances_.size());
    for (int y = top - kMargin; y < bottom + kMargin; ++y) {
      for (const Sample& sample : samples_in(samples_, width_, y, 0, width_)) {
        const std::ptrdiff_t at = index(first_cell(sample.x, width_), y);
        Extremes& own = extremes_[at];
        if (std::exchange(distances_[at], 0) != 0) own = {&sample, &sample};
        if (sample.value < own.lowest->value) own.lowest = &sample;
        if (sample.value > own.highest->value) own.highest = &sample;
      }
    }
    // The compiler makes vectors of these loops.
    spare_ = distances_;
    const std::ptrdiff_t row = pitch();
    const std::ptrdiff_t end = std::ssize(distances_) - row;
    std::uint8_t* __restrict own = distances_.data();
    std::uint8_t* __restrict least = spare_.data();
    for (int step = 1; step < kWidestGround; ++step) {
      for (std::ptrdiff_t i = row; i < end; ++i)
        least[i] = lesser(lesser(own[i - row], own[i]), own[i + row]);
      for (std::ptrdiff_t i = row; i < end; ++i)
        own[i] =
            lesser<std::uint8_t>(own[i], lesser(lesser(least[i - 1], least[i]), least[i + 1]) + 1);
    }
  }

  // The steepest from a square's samples to those near it, in the data's units for each cell.
  double slope_at(std::ptrdiff_t square) const {
    double most_squared = 0;
    const auto add = [&](const Sample& low, const Sample& high) {
      const double rise = high.value - low.value;
      if (rise <= 0) return;
      const double run_squared =
          (high.x - low.x) * (high.x - low.x) + (high.y - low.y) * (high.y - low.y);
      most_squared = std::max(most_squared, rise * rise / run_squared);
    };
    for (int dy = -kFarthestContour; dy <= kFarthestContour; ++dy) {
      for (int dx = -kFarthestContour; dx <= kFarthestContour; ++dx) {
        const std::ptrdiff_t other = square + dy * pitch() + dx;
        if (distances_[other] != 0) continue;
        add(*extremes_[square].lowest, *extremes_[other].highest);
        add(*extremes_[other].lowest, *extremes_[square].highest);
      }
    }
    return std::sqrt(most_squared);
  }

  // Whether a square at that distance is as far from every sample.
  bool borders_open_ground(int x, int y, int radius) const {
    const auto is_open = [&](int column, int row) {
      return distances_[index(column, row)] >= radius;
    };
    for (int along = -radius; along <= radius; ++along) {
      if (is_open(x + along, y - radius) || is_open(x + along, y + radius) ||
          is_open(x - radius, y + along) || is_open(x + radius, y + along))
        return true;
    }
    return false;
  }

  const Samples& samples_;
  const Runs& gaps_;
  int width_;
  int top_ = 0;
  /// To the nearest square with a sample, in steps that may be diagonal, and at most kWidestGround.
  std::vector<std::uint8_t> distances_;
  std::vector<std::uint8_t> spare_;
  std::vector<Extremes> extremes_;  ///< Set only where the distance is 0.
};

// At the origin, the plane that fits the samples within `radius`. Nearer ones weigh more.
double plane_through(std::span<const Sample> near, double radius) {
  std::array<double, 3> means{};
  double total = 0;
  const auto weight_of = [&](const Sample& s) {
    const double square = s.x * s.x + s.y * s.y;
    return square <= radius * radius ? 1 / ((1 + square) * (1 + square)) : 0;
  };
  for (const Sample& s : near) {
    const double weight = weight_of(s);
    total += weight;
    means = {means[0] + weight * s.x, means[1] + weight * s.y, means[2] + weight * s.value};
  }
  for (double& mean : means) mean /= total;
  // Samples along one line say nothing of the slope across it, and this makes that zero.
  constexpr double kLeastVariance = 1e-5;
  double xx = kLeastVariance * total;
  double yy = xx;
  double xy = 0;
  double xz = 0;
  double yz = 0;
  for (const Sample& s : near) {
    const double x = s.x - means[0];
    const double y = s.y - means[1];
    const double weight = weight_of(s);
    xx += weight * x * x;
    xy += weight * x * y;
    yy += weight * y * y;
    xz += weight * x * (s.value - means[2]);
    yz += weight * y * (s.value - means[2]);
  }
  return means[2] -
         (means[0] * (yy * xz - xy * yz) + means[1] * (xx * yz - xy * xz)) / (xx * yy - xy * xy);
}

// A cell's height, and its weight as a tie. The ground is within an interval of the nearest
// contour, so half an interval beyond it is the safest guess.
Sample estimate_at(int x, int y, const Samples& samples, int width) {
  constexpr int kReach = 4;
  std::vector<Sample> near;
  double nearest = kInfinity;
  for (int row = y - kReach; row < y + kReach; ++row) {
    for (const Sample& s : samples_in(samples, width, row, x - kReach, x + kReach)) {
      near.push_back({s.x - x, s.y - y, s.value, 0});
      nearest = std::min(nearest, std::sqrt((s.x - x) * (s.x - x) + (s.y - y) * (s.y - y)));
    }
  }
  // Samples are up to a cell apart along a line, so this takes a few from each contour that is as
  // near.
  const double radius = nearest + 0.9;
  Range levels;
  for (const Sample& s : near) {
    if (s.x * s.x + s.y * s.y <= radius * radius) levels.add(s.value);
  }
  const double fitted = plane_through(near, levels.size() > 0 ? radius : kReach);
  const Range allowed = samples.levels.around(levels);
  const double height = std::clamp(fitted, allowed.min, allowed.max);
  if (nearest < 1) return {1.0 * x, 1.0 * y, height, 1};
  // Beside a bunch the plane shows only which side the cell is on: other contours flatten it.
  constexpr double kOuterShare = 0.3;
  const Range middle = levels.padded(-kOuterShare * levels.size());
  if (fitted <= middle.min) return {1.0 * x, 1.0 * y, std::min(height, levels.min), kLooseTie};
  if (fitted >= middle.max) return {1.0 * x, 1.0 * y, std::max(height, levels.max), kLooseTie};
  return {1.0 * x, 1.0 * y, height, kLooseTie / 10};
}

Runs find_cliff_squares(const Samples& samples, int width, int height, unsigned threads,
                        const Progress& progress) {
  std::vector<std::vector<Offset>> bands(divide_up(height, kBandRows));
  // Where contours break off, open ground is a gap in the data, and the slope should carry across
  // it.
  constexpr int kNearAnEnd = 8;
  Runs ends(width, height);
  for (const Offset end : samples.loose_ends) ends.add(end.y, end.x, end.x + 1);
  const Runs gaps = boxed(ends, kNearAnEnd, kNearAnEnd);
  std::vector<CliffFinder> finders(threads, {samples, gaps});
  parallel_for(bands.size(), threads, [&](std::size_t band, unsigned thread) {
    if (thread == 0) progress(fraction(band, bands.size()));
    const auto top = static_cast<int>(band * kBandRows);
    bands[band] = finders[thread].find(top, std::min(top + kBandRows, height));
  });
  Runs squares(width, height);
  for (const std::vector<Offset>& band : bands) {
    for (const Offset at : band) squares.add(at.y, at.x, at.x + 1);
  }
  return squares;
}

}  // namespace

Cliffs Cliffs::take_from(const Samples& samples, int width, int height, unsigned threads,
                         const Progress& progress) {
  Cells heights(boxed(find_cliff_squares(samples, width, height, threads, progress), 0, 1));
  const Runs beside = without(boxed(heights.runs, 1, 1), heights.runs);
  std::vector<SampleCollector> ties(threads, {width, height});
  parallel_for(height, threads, [&](std::size_t row, unsigned thread) {
    if (thread == 0) progress(1);
    const auto y = static_cast<int>(row);
    for (const Run& run : heights.runs.row(y)) {
      for (int x = run.left; x < run.right; ++x)
        heights.of(run)[x - run.left] = estimate_at(x, y, samples, width).value;
    }
    for (const Run& run : beside.row(y)) {
      for (int x = run.left; x < run.right; ++x) {
        const Sample tie = estimate_at(x, y, samples, width);
        ties[thread].add({x + 0.5, y + 0.5, tie.value}, tie.weight);
      }
    }
  });
  const Runs reaching = boxed(heights.runs, 1, 0);
  for (const Run& run : reaching.all()) {
    for (Sample& sample : samples_in(samples, width, run.y, run.left, run.right)) sample.weight = 0;
  }
  return {std::move(heights), SampleCollector::sorted(ties, threads)};
}

void keep_within_an_interval(std::span<double> values, const Samples& samples) {
  const Range free = samples.levels.around(samples.values);
  for (double& value : values) {
    if (value >= free.min && value <= free.max) continue;
    const double nearest = std::clamp(value, free.min, free.max);
    const double half =
        value < free.min ? samples.values.min - free.min : free.max - samples.values.max;
    const double excess = value - nearest;
    value = nearest + excess * half / (half + std::abs(excess));
  }
}

}  // namespace spt::fill
