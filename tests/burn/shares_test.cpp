#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

#include "core/burn/host_outline.h"
#include "core/burn/host_shares.h"

namespace spt::burn {
namespace {

std::pair<double, double> pair_of(Point point) {
  return {point.x, point.y};
}

// Short steps and a few long ones, of which many end on a side or a corner of a cell.
std::vector<Point> random_ring(std::mt19937_64& random) {
  std::normal_distribution<double> step(0, 0.5);
  std::vector<Point> ring(3 + random() % 200);
  Point at = {static_cast<double>(random() % 20), static_cast<double>(random() % 20)};
  for (Point& vertex : ring) {
    for (double* along : {&at.x, &at.y}) {
      *along += step(random) * (random() % 30 == 0 ? 10 : 1);
      if (random() % 5 == 0) *along = std::round(*along);
    }
    vertex = at;
  }
  return ring;
}

TEST(HostShares, EqualThoseOfTheGeneralWalk) {
  std::mt19937_64 random(1);
  HostShares shares;
  for (int trial = 0; trial < 3000; ++trial) {
    const std::vector<Point> points = random_ring(random);
    const Outline ring = {points.data(), static_cast<std::uint32_t>(points.size()),
                          DrawnAs::shell_of_many};
    const Window window = trial % 2 == 0 ? Window{0, 0, 24, 24} : Window{5, 7, 15, 13};
    std::map<std::pair<int, int>, std::uint64_t> difference;
    for (std::uint32_t i = 0; i < ring.count; ++i) {
      walk_area(ring.before(i), points[i], window, nullptr, {},
                [&](int column, int row, Deposit deposit) {
                  difference[{column, row}] += deposit.area;
                  while (++column < window.right) difference[{column, row}] += deposit.height;
                });
    }
    shares.restart(window, SIZE_MAX);
    shares.add_ring(ring, false, nullptr);
    for (const Stretch& stretch : shares.finish()) {
      for (int column = stretch.first; column < stretch.end; ++column)
        difference[{column, stretch.row}] -= stretch.share;
    }
    for (const auto& [cell, units] : difference) ASSERT_EQ(units, 0U) << "trial " << trial;
  }
}

TEST(HostOutline, VectorsEqualTheScalarFormulas) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    Drawing drawing;
    drawing.from_pixel = {-3.3, 0.1, trial % 3 == 0 ? 0.01 : 0, 20.1, 0, -0.1};
    std::vector<Point> given = random_ring(random);
    if (trial % 7 == 0) given[1].y = 1e100;
    std::vector<Point> points = given;
    const PlacedOutline placed = place_outline(drawing, DrawnAs::shell_of_many, points);
    const Outline ring = {points.data(), static_cast<std::uint32_t>(points.size()),
                          DrawnAs::shell_of_many};
    Bounds bounds;
    std::array<double, kPartialSums> sums{};
    for (std::uint32_t i = 0; i < ring.count; ++i) {
      ASSERT_EQ(pair_of(points[i]), pair_of(to_cells(drawing.from_pixel, given[i])));
      bounds.add({points[i], points[i]});
      sums.at(i % kPartialSums) += ring.triangle(i);
    }
    EXPECT_EQ(pair_of(placed.bounds.low), pair_of(bounds.low));
    EXPECT_EQ(pair_of(placed.bounds.high), pair_of(bounds.high));
    EXPECT_EQ(signed_area(ring), std::accumulate(sums.begin(), sums.end(), 0.0));
    points.back().x = kInfinity;
    EXPECT_EQ(place_outline(drawing, DrawnAs::shell_of_many, points).failed, 1U);
  }
}

}  // namespace
}  // namespace spt::burn
