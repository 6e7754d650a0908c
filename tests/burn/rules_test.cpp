// Properties of the pixel rules. autotest_py compares their pixels with GDAL's.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "core/burn/length_rule.h"
#include "core/burn/marks.h"
#include "core/burn/touched_rule.h"
#include "core/project/transformer.h"

namespace spt::burn {
namespace {

using project::transformed_box;
using Pixels = std::map<std::pair<int, int>, double>;

constexpr Grid kGrid = {50, 40, {}};
constexpr Window kWhole = {0, 0, 50, 40};

auto into(Pixels& pixels) {
  return [&pixels](int column, int row, double value) {
    EXPECT_TRUE(pixels.emplace(std::pair(column, row), value).second);
  };
}

std::vector<Segment> random_segments() {
  std::mt19937_64 random(1);
  const auto vertex = [&](double reach) {
    std::uniform_real_distribution place(-reach, 50 + reach);
    const Vertex v = {place(random), place(random), place(random)};
    return random() % 2 == 0 ? v : Vertex{std::round(v.x), std::round(v.y), v.z};
  };
  std::vector<Segment> segments(2000);
  for (std::size_t i = 0; i < segments.size(); ++i)
    segments[i] = {vertex(i % 3 == 0 ? 1e13 : 20), vertex(10)};
  return segments;
}

// The definition, with no stepping.
Pixels centre_by_formula(const Segment& s) {
  const auto cell = [](double value) { return static_cast<__int128_t>(std::floor(value)); };
  const auto size = [](__int128_t value) { return value < 0 ? -value : value; };
  const __int128_t across = cell(s.to.x) - cell(s.from.x);
  const __int128_t down = cell(s.to.y) - cell(s.from.y);
  const bool steep = size(down) > size(across);
  const __int128_t major = steep ? down : across;
  const __int128_t minor = steep ? across : down;
  Pixels pixels;
  for (int along = 0; along < 50; ++along) {
    const __int128_t k = (along - cell(steep ? s.from.y : s.from.x)) * (major < 0 ? -1 : 1);
    if (k < 0 || k > size(major)) continue;
    const __int128_t m =
        major == 0 ? 0 : (2 * k * size(minor) + size(major) - 1) / (2 * size(major));
    const __int128_t aside = cell(steep ? s.from.x : s.from.y) + (minor < 0 ? -m : m);
    if (aside < 0 || aside >= 50) continue;
    const auto at = steep ? std::pair(static_cast<int>(aside), along)
                          : std::pair(along, static_cast<int>(aside));
    if (kWhole.holds(at.first, at.second)) pixels[at] = 0;
  }
  return pixels;
}

TEST(CentreRule, EqualsItsFormulaEvenForFarVertices) {
  for (const Segment& segment : random_segments()) {
    Pixels walked;
    walk_centre<false>(segment, Ends::both, kWhole, {}, into(walked));
    ASSERT_EQ(walked, centre_by_formula(segment));
  }
}

template <typename Walk>
void expect_windows_and_shares_add_up(int shares, Walk walk) {
  for (const Segment& segment : random_segments()) {
    Pixels whole;
    Pixels pieces;
    walk(segment, kWhole, Share(), whole);
    for (const Window window : {Window{0, 0, 17, 40}, {17, 0, 50, 9}, {17, 9, 50, 40}}) {
      for (int index = 0; index < shares; ++index)
        walk(segment, window, Share{index, shares}, pieces);
    }
    ASSERT_EQ(pieces, whole);
  }
}

TEST(CentreRule, WindowsAndSharesAddUp) {
  expect_windows_and_shares_add_up(
      7, [](const Segment& s, const Window& window, Share share, Pixels& out) {
        walk_centre<true>(s, Ends::from, window, share, into(out));
      });
}

TEST(TouchedRule, WindowsAddUp) {
  expect_windows_and_shares_add_up(1,
                                   [](const Segment& s, const Window& window, Share, Pixels& out) {
                                     walk_touched(s, {}, kGrid, window, into(out));
                                   });
}

TEST(LengthRule, WindowsAndSharesAddUp) {
  expect_windows_and_shares_add_up(
      7, [](const Segment& s, const Window& window, Share share, Pixels& out) {
        Metric metric;
        metric.length_exponent = 2;
        walk_length(s, metric, window, share, into(out));
      });
}

TEST(TouchedRule, EndsOnRowsWhereTheLeastStepIsLostInRounding) {
  constexpr int kRow = 1 << 29;
  Pixels pixels;
  walk_touched({{0.5, kRow + 9.5, 0}, {2.5, kRow + 0.5, 0}}, {}, {10, INT32_MAX, {}},
               {0, kRow, 10, kRow + 10}, into(pixels));
  EXPECT_EQ(pixels.size(), 12);
}

TEST(Marks, AreFoundFromAnyStart) {
  const std::vector<std::uint64_t> marks = {1, 3, 3, 3, 4, 8, 9, 9, 12, 20, 21};
  const SortedMarks sorted = {
      {}, marks.data(), static_cast<std::uint32_t>(marks.size()), nullptr, nullptr};
  for (std::uint64_t wanted = 0; wanted < 23; ++wanted) {
    for (std::uint32_t near = 0; near < sorted.count; ++near) {
      ASSERT_EQ(sorted.find(wanted, near),
                std::lower_bound(marks.begin(), marks.end(), wanted) - marks.begin());
    }
  }
}

TEST(TransformedBox, HoldsTheBulgeBetweenSamplesAndDeclinesASeam) {
  const auto arch = [](double* x, double* y, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) y[i] += 0.1 * std::sin(x[i] + 0.4);
  };
  EXPECT_GE(transformed_box({{0, 3}, {0, 0}}, arch, 5).value().y.max, 0.1);
  const auto seam = [](double* x, double*, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) x[i] = std::remainder(x[i], 360);
  };
  EXPECT_FALSE(transformed_box({{170, 181}, {0, 1}}, seam, 5));
}

}  // namespace
}  // namespace spt::burn
