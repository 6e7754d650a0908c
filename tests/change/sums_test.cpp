// The CPU's kernels, on every instruction set that this processor has, against the definition.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/change/mad.h"
#include "core/change/streaming_cca.h"
#include "core/common/highway.h"
// After the list of targets.
#include <hwy/targets.h>

namespace spt::change {
namespace {

constexpr std::size_t kX = 14;
constexpr std::size_t kY = 11;
constexpr std::size_t kCount = 1003;

// Whole numbers far from zero, a column for each variable.
struct Samples {
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> weights;

  Samples() {
    std::mt19937 random(1);
    for (std::size_t n = 0; n < kCount; ++n) {
      for (std::size_t i = 0; i < kX; ++i) x.push_back(60000.0 + random() % 100);
      for (std::size_t i = 0; i < kY; ++i) y.push_back(x[n * kX + i] + random() % 50);
      weights.push_back(random() % 4 / 3.0);
    }
  }
  double at(std::size_t n, std::size_t i) const {
    return i < kX ? x[n * kX + i] : y[n * kY + i - kX];
  }

  // In two passes, in extended precision.
  void expect_moments(const Moments& moments, std::size_t first) const {
    const auto average = [&](auto term) {
      long double sum = 0;
      long double total = 0;
      for (std::size_t n = first; n < kCount; total += weights[n++]) sum += weights[n] * term(n);
      return sum / total;
    };
    for (std::size_t i = 0; i < kX + kY; ++i) {
      const long double mean = average([&](std::size_t n) -> long double { return at(n, i); });
      EXPECT_NEAR(moments.mean(i), mean, 1e-10);
      for (std::size_t j = 0; j <= i; ++j) {
        const long double covariance =
            average([&](std::size_t n) { return (at(n, i) - mean) * (at(n, j) - 60000); });
        EXPECT_NEAR(moments.covariance(i, j), covariance, 1e-10) << i << ", " << j;
      }
    }
  }

  Moments streamed(std::size_t first, std::size_t end, std::size_t window, std::size_t step) const {
    const StreamSettings settings = {kX, kY, window, 0, {}, 1};
    StreamingCca stream(settings, make_cpu_window(settings.layout(), 1));
    for (std::size_t n = first; n < end; n += step)
      stream.update(std::min(step, end - n), &x[n * kX], &y[n * kY], &weights[n]);
    return stream.moments();
  }
};

template <typename Work>
void on_each_target(Work work) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    work();
  }
  hwy::SetSupportedTargetsForTest(0);
}

void expect_same_bits(const Moments& a, const Moments& b) {
  EXPECT_EQ(a.weight(), b.weight());
  EXPECT_EQ(a.means(), b.means());
  EXPECT_EQ(a.change_since(b), 0);
}

TEST(Window, HasTheMomentsOfItsLastSamplesHoweverTheyCame) {
  const Samples samples;
  const Moments whole = samples.streamed(0, kCount, 300, kCount);
  samples.expect_moments(whole, kCount - 300);
  on_each_target([&] {
    for (const std::size_t step : {1, 7, 299})
      expect_same_bits(samples.streamed(0, kCount, 300, step), whole);
  });
}

TEST(ThreadPool, DoesEachTaskOnceHoweverOftenItIsCalled) {
  ThreadPool pool(3);
  std::vector<int> calls(10);
  for (int round = 0; round < 3000; ++round) {
    pool.run(round % 10 + 1, [&](int task) { ++calls[task]; });
    if (round % 500 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  for (int task = 0; task < 10; ++task) EXPECT_EQ(calls[task], 300 * (10 - task));
}

TEST(Moments, OfPartsMergeIntoThoseOfTheWhole) {
  const Samples samples;
  Moments merged(kX + kY);
  for (const auto& [first, end] : {std::pair{700, 1003}, {0, 0}, {0, 2}, {2, 700}})
    merged.merge(samples.streamed(first, end, 0, 64));
  samples.expect_moments(merged, 0);
}

TEST(Pixels, SumToTheSameBitsOnEveryTarget) {
  Samples samples;
  const PanelLayout layout = {PixelType::uint16, 2, kX + kY, 1024};
  const auto backend = make_cpu_pixels(layout, 1, 2);
  backend->load(0, 0, [&](std::uint8_t* panel) {
    for (std::size_t n = 0; n < kCount; ++n) {
      for (std::size_t i = 0; i < kX + kY; ++i) {
        reinterpret_cast<std::uint16_t*>(panel + layout.plane_offset(i))[n] =
            static_cast<std::uint16_t>(samples.at(n, i));
      }
      samples.weights[n] = samples.weights[n] > 0 ? 1 : 0;
      panel[layout.validity_offset() + n] = samples.weights[n] > 0 ? kValid : kValidAfter;
    }
  });
  const PixelPass pass = [&](const Weighting& weighting) {
    const std::vector<Piece> pieces = {{0, 0, 601}, {0, 601, kCount - 601}};
    const PieceSums shape = {kX + kY};
    std::vector<double> sums(2 * shape.size());
    backend->sum(pieces, weighting, sums.data());
    Moments moments(kX + kY);
    for (const double* piece : {&sums[0], &sums[shape.size()]})
      moments.add_sums(piece,
                       [&](std::size_t i, std::size_t j) { return piece[shape.place(i, j)]; });
    return moments;
  };
  const Moments plain = pass({});
  samples.expect_moments(plain, 0);
  const MadFit fit = fit_mad(plain, kX, std::vector<bool>(plain.variables()), {3, false}, pass);
  const Moments weighted = pass({&fit.model});
  EXPECT_NEAR(weighted.weight() / plain.weight(), 0.5, 0.1);
  on_each_target([&] {
    expect_same_bits(pass({}), plain);
    expect_same_bits(pass({&fit.model}), weighted);
  });
}

}  // namespace
}  // namespace spt::change
