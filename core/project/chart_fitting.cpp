#include "core/project/chart_fitting.h"

#include <numeric>

#include "core/common/progress.h"
#include "core/project/chebyshev.h"

namespace spt::project {
namespace {

constexpr std::size_t kNodesASide = Chart::kDegree + 1;
using ChartSeries = ChebyshevSeries<kNodesASide>;

// The nodes come first, then the points midway between them, and then a ring around the box.
constexpr std::size_t kInside = ChartSeries::kNodes + (kNodesASide - 1) * (kNodesASide - 1);
constexpr std::size_t kRingPointsASide = 6;
constexpr std::size_t kSamples = kInside + 4 * kRingPointsASide;

struct Samples {
  std::array<double, kSamples> x{};
  std::array<double, kSamples> y{};

  bool operator==(const Samples&) const = default;
};

Samples samples_of(const Box& box) {
  Samples samples;
  ChartSeries::nodes_of(box, samples.x.data(), samples.y.data());
  std::size_t next = ChartSeries::kNodes;
  const auto add = [&](double x, double y) {
    samples.x[next] = x;
    samples.y[next++] = y;
  };
  for (std::size_t i = 1; i < kNodesASide; ++i) {
    for (std::size_t j = 1; j < kNodesASide; ++j) {
      const std::size_t node = i * kNodesASide + j;
      add(std::midpoint(samples.x[node], samples.x[node - kNodesASide]),
          std::midpoint(samples.y[node], samples.y[node - 1]));
    }
  }
  return samples;
}

void add_ring(const Box& ring, Samples& samples) {
  for (std::size_t i = 0, next = kInside; i < kRingPointsASide; ++i) {
    const double t = fraction(i, kRingPointsASide);
    for (const Point point : {Point{std::lerp(ring.x.min, ring.x.max, t), ring.y.min},
                              Point{ring.x.max, std::lerp(ring.y.min, ring.y.max, t)},
                              Point{std::lerp(ring.x.max, ring.x.min, t), ring.y.max},
                              Point{ring.x.min, std::lerp(ring.y.max, ring.y.min, t)}}) {
      samples.x[next] = point.x;
      samples.y[next++] = point.y;
    }
  }
}

// Data on round coordinates often lies exactly on the edges of pixels. Where PROJ leaves it as it
// is, so must we.
Chart identity_over(const Box& box) {
  Chart chart = {box, {0, 0}, {1, 1}, {0, 0}};
  chart.x[Chart::kTerms - Chart::kDegree - 2] = 1;  // The factor of u.
  chart.y[Chart::kTerms - 2] = 1;                   // The factor of v.
  return chart;
}

}  // namespace

FittedChart fit_chart(const Box& box, const Transformer& transform) {
  constexpr double kRingDistance = 1.0 / 16;  // As a share of the box's sides.
  // On the ring, PROJ may stray from the chart by this share of the chart's size. That admits a
  // kink or a change of datum, which are straight, and refuses a tear.
  constexpr double kSmoothOnRing = 0.05;
  Samples points = samples_of(box);
  add_ring({box.x.padded(box.x.size() * kRingDistance), box.y.padded(box.y.size() * kRingDistance)},
           points);
  Samples images = points;
  transform(images.x.data(), images.y.data(), kSamples);
  if (images == points) return {identity_over(box), 0};
  const auto failures = std::ranges::count_if(images.x, [](double x) { return std::isnan(x); });
  if (failures > 0) return {{}, kInfinity, failures == kSamples};

  constexpr std::size_t kMiddle = ChartSeries::kNodes / 2;
  Chart chart = {box,
                 {box.x.centre(), box.y.centre()},
                 {2 / box.x.size(), 2 / box.y.size()},
                 {images.x[kMiddle], images.y[kMiddle]}};
  ChartSeries(images.x.data(), chart.image.x).to_powers<Chart::kDegree>(chart.x);
  ChartSeries(images.y.data(), chart.image.y).to_powers<Chart::kDegree>(chart.y);

  transform_points(chart, points.x.data(), points.y.data(), kSamples);
  double inside = 0;
  double on_ring = 0;
  Box image;
  for (std::size_t i = 0; i < kSamples; ++i) {
    const Point miss = {points.x[i] - images.x[i], points.y[i] - images.y[i]};
    if (!is_finite(miss)) return {};
    double& worst = i < kInside ? inside : on_ring;
    worst = std::max(worst, std::sqrt(miss.x * miss.x + miss.y * miss.y));
    if (i < kInside) image.add(Point{images.x[i], images.y[i]});
  }
  const bool goes_on = on_ring <= kSmoothOnRing * std::max(image.x.size(), image.y.size());
  return {chart, goes_on ? inside : kInfinity};
}

}  // namespace spt::project
