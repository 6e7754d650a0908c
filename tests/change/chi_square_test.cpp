#include "core/change/chi_square.h"

#include <gtest/gtest.h>

#include <numbers>

#include "core/change/mad.h"

namespace spt::change {
namespace {

double tail_of(int degrees, double value) {
  double tail = 0;
  chi_square_tails<1>(degrees, &value, &tail);
  return tail;
}

// Simpson's rule over the density, in t = sqrt(x), where it is smooth.
template <typename Factor>
double integral(int degrees, double from, Factor factor) {
  constexpr int kSteps = 20000;
  const long double a = degrees / 2.0L;
  const long double start = std::sqrt(from);
  const long double step = (std::max(start, std::sqrt(2 * a)) + 10 - start) / kSteps;
  long double sum = 0;
  for (int i = 0; i <= kSteps; ++i) {
    const long double t = std::max(start + i * step, 1e-300L);
    const long double density =
        std::exp((2 * a - 1) * std::log(t) - t * t / 2 - (a - 1) * std::log(2.0L) - std::lgamma(a));
    sum += (i == 0 || i == kSteps ? 1 : 2 + i % 2 * 2) * density * factor(t * t);
  }
  return static_cast<double>(sum * step / 3);
}

TEST(ChiSquare, IsTheIntegralOfTheDensity) {
  for (const int degrees : {1, 2, 3, 6, 7, 200, 1023, kMostDegrees}) {
    for (const double share : {0.01, 0.9, 1.3}) {
      const double value = share * (degrees + 40);
      EXPECT_NEAR(tail_of(degrees, value) / integral(degrees, value, [](double) { return 1; }), 1,
                  1e-11)
          << degrees << " degrees at " << value;
    }
  }
}

TEST(ChiSquare, OfOneDegreeIsTheLibrarysErfc) {
  for (int i = 1; i < 2000; ++i) {
    const double value = i * i * 1e-4;
    EXPECT_NEAR(tail_of(1, value) / std::erfc(std::sqrt(value / 2)), 1, 1e-13) << value;
  }
}

TEST(ChiSquare, EndsAtOneAndAtZero) {
  for (int degrees = 1; degrees <= kMostDegrees; ++degrees) {
    EXPECT_EQ(tail_of(degrees, 0), 1);
    EXPECT_EQ(tail_of(degrees, HUGE_VAL), 0);
    EXPECT_EQ(tail_of(degrees, NAN), 0);
    const double last = tail_of(degrees, std::min(400 + 3.0 * degrees, 2780.0) - 1e-6);
    EXPECT_TRUE(last > 0 && last < 1e-60) << degrees;
  }
}

TEST(Shrinkage, IsTheWeightedMeanOfChiSquareOverItsDegrees) {
  EXPECT_DOUBLE_EQ(shrinkage(1), 1 - 2 / std::numbers::pi);
  EXPECT_DOUBLE_EQ(shrinkage(6), 11.0 / 16);
  for (const int degrees : {1, 2, 3, 6, 13, 200}) {
    const double weight = integral(degrees, 0, [&](double x) { return tail_of(degrees, x); });
    const double sum = integral(degrees, 0, [&](double x) { return x * tail_of(degrees, x); });
    EXPECT_NEAR(shrinkage(degrees), sum / weight / degrees, 1e-10) << degrees;
  }
}

}  // namespace
}  // namespace spt::change
