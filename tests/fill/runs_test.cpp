// Sets of runs, against the same operations cell by cell.
#include "core/fill/runs.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace spt::fill {
namespace {

constexpr int kWidth = 17;
constexpr int kHeight = 13;

template <typename Visit>
void for_each_cell(Visit visit) {
  for (int i = 0; i < kWidth * kHeight; ++i) visit(i % kWidth, i / kWidth);
}

Runs random_set(unsigned seed) {
  std::mt19937 random(seed);
  Runs set(kWidth, kHeight);
  for_each_cell([&](int x, int y) {
    if (random() % 20 <= seed % 20) set.add(y, x, x + 1);
  });
  return set;
}

TEST(Runs, WideningAndErosion) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Runs set = random_set(seed);
    const double distance = 0.5 + seed % 4 * 0.75;
    const Runs wide = widened(set, 2);
    const Runs deep = deeper_than(set, distance);
    const Runs rest = complement(set);
    for_each_cell([&](int x, int y) {
      bool is_near = false;
      bool is_deep = true;
      for_each_cell([&](int u, int v) {
        const bool is_in = set.find(u, v).has_value();
        is_near = is_near || (is_in && std::abs(u - x) + std::abs(v - y) <= 2);
        is_deep = is_deep && (is_in || std::hypot(u - x, v - y) > distance);
      });
      EXPECT_EQ(wide.find(x, y).has_value(), is_near);
      EXPECT_EQ(deep.find(x, y).has_value(), is_deep);
      EXPECT_NE(rest.find(x, y).has_value(), set.find(x, y).has_value());
    });
  }
}

TEST(Runs, PartsAreWhatTheStencilJoins) {
  const auto parts = [](int across, int down, int steps) {
    Runs pair(kWidth, kHeight);
    pair.add(3, 5, 6);
    pair.add(3 + down, 5 + across, 6 + across);
    return Parts(pair, steps).size();
  };
  for (const int steps : {1, 2}) {
    for (int down = 0; down <= 3; ++down) {
      for (int across = down == 0 ? 1 : -3; across <= 3; ++across)
        EXPECT_EQ(parts(across, down, steps), std::abs(across) + down <= steps ? 1U : 2U);
    }
  }
}

}  // namespace
}  // namespace spt::fill
