// Voids and contours that have cliffs in them.
#include <gtest/gtest.h>

#include "core/fill/cliffs.h"
#include "core/fill/voids.h"

namespace spt::fill {
namespace {

void ignore_progress(double /*done*/) {}

// Two plateaus, at 0 and 100, leave no room for any other height.
TEST(Defaults, ThinVoidsStayBetweenTwoPlateaus) {
  for (int round = 0; round < 12; ++round) {
    const int width = 150 + 5 * round;
    const int height = 200 - 3 * round;
    const int half = 1 + round;
    Runs missing(width, height);
    for (int y = 0; y < height; ++y) missing.add(y, y - half, y + half);
    const std::vector<double> aspects(height + 2, round % 3 == 0 ? 3 : 1);
    const Voids voids(missing, missing, std::nullopt, aspects);
    voids.rim().runs.for_each(
        [&](int, int y, std::size_t cell) { voids.rim().values.get()[cell] = y < 70 ? 0 : 100; });
    ASSERT_EQ(voids.size(), 1U);
    ASSERT_TRUE(voids.is_thin(0));
    voids.solve_on(*make_cpu_machine(2), 0, std::nullopt, 2, ignore_progress);
    Range filled;
    missing.for_each(
        [&](int, int, std::size_t cell) { filled.add(voids.filled().values.get()[cell]); });
    // Whole numbers may be a quarter out for each cell of the void's width.
    EXPECT_NEAR(filled.min, 0, half / 2.0);
    EXPECT_NEAR(filled.max, 100, half / 2.0);
  }
}

TEST(Defaults, TheSidesOfASheerCliffAreTiedToItsFootAndItsBrink) {
  for (const double column : {0.1, 20.3, 39.6}) {
    std::vector<SampleCollector> collectors(1, {40, 150});
    for (int level = 0; level <= 10; ++level)
      collectors[0].add_segment({column + level / 50.0, 0, 10.0 * level},
                                {column + level / 50.0, 150, 10.0 * level});
    const Samples samples = SampleCollector::sorted(collectors, 1);
    const Cliffs cliffs = Cliffs::take_from(samples, 40, 150, 3, ignore_progress);
    ASSERT_GE(cliffs.ties.size(), 150U);
    for (const Sample& tie : std::span(cliffs.ties.all.get(), cliffs.ties.size()))
      EXPECT_EQ(tie.value, tie.x < column ? -5 : 105);
  }
}

}  // namespace
}  // namespace spt::fill
