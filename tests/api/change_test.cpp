#include <gdal_spt.h>

#include <array>
#include <cmath>
#include <random>

#include "tests/api/samples.h"

namespace spt::samples {
namespace {

using ChangeApi = ApiTest;
using StreamingApi = ApiTest;

constexpr int kSceneSide = 40;

// The same noise each time, but for the first row if that is to differ.
GDALDatasetUniquePtr noise_scene(bool differs) {
  SPTRegister();
  auto scene = own(
      GDALCreate(GDALGetDriverByName("MEM"), "", kSceneSide, kSceneSide, 2, GDT_Int16, nullptr));
  std::mt19937 random(1);
  std::vector<std::int16_t> cells(2 * kSceneSide * kSceneSide);
  for (std::int16_t& cell : cells) cell = static_cast<std::int16_t>(random() % 1000);
  if (differs) std::fill_n(cells.begin(), kSceneSide, -500);
  EXPECT_EQ(scene->RasterIO(GF_Write, 0, 0, kSceneSide, kSceneSide, cells.data(), kSceneSide,
                            kSceneSide, GDT_Int16, 2, nullptr, 0, 0, 0, nullptr),
            CE_None);
  return scene;
}

auto change_options(const std::string& line) {
  return std::shared_ptr<SPTChangeOptions>(SPTChangeOptionsNew(words(line.c_str()).List()),
                                           SPTChangeOptionsFree);
}

TEST_F(ChangeApi, FindsARowInMemoryAndInAFile) {
  const auto before = noise_scene(false);
  const auto after = noise_scene(true);
  std::vector<double> expected(kSceneSide * kSceneSide);
  std::fill_n(expected.begin(), kSceneSide, 1);
  const std::string file = path("change.tif");
  for (const char* output : {static_cast<const char*>(nullptr), file.c_str()}) {
    char* report = nullptr;
    const auto result = own(SPTChange(output, nullptr, before.get(), nullptr, after.get(),
                                      change_options("").get(), &report, nullptr, nullptr));
    ASSERT_TRUE(result) << CPLGetLastErrorMsg();
    EXPECT_EQ(cells_of(*result), expected);
    EXPECT_NE(std::string(report).find(R"("changed_pixels": 40,)"), std::string::npos) << report;
    VSIFree(report);
    EXPECT_EQ(folder_is_empty(), output == nullptr);
  }
}

TEST_F(ChangeApi, AFailureLeavesNothing) {
  const auto scene = noise_scene(false);
  const std::string file = path("change.tif");
  const auto options = change_options(
      std::string("-report ").append(path("r.json")).append(" -normalize ").append(path("n.tif")));
  const GDALProgressFunc stop_late = [](double done, const char*, void*) -> int {
    return done < 0.99;
  };
  char* report = nullptr;
  EXPECT_EQ(SPTChange(file.c_str(), nullptr, scene.get(), nullptr, scene.get(), options.get(),
                      &report, stop_late, nullptr),
            nullptr);
  expect_error(CPLE_UserInterrupt, "Interrupted");
  EXPECT_EQ(report, nullptr);
  EXPECT_EQ(SPTChange(file.c_str(), nullptr, scene.get(), nullptr, nullptr, options.get(), nullptr,
                      nullptr, nullptr),
            nullptr);
  expect_error(CPLE_IllegalArg, "'after' is NULL");
  EXPECT_EQ(change_options("-alpha 1"), nullptr);
  expect_error(CPLE_IllegalArg, "-alpha");
  EXPECT_TRUE(folder_is_empty());
}

TEST_F(StreamingApi, GivesPearsonsCorrelationOfTheWindow) {
  const std::shared_ptr<SPTStreamingCCA> stream(SPTStreamingCCANew(1, 1, words("-window 4").List()),
                                                SPTStreamingCCAFree);
  EXPECT_EQ(SPTStreamingCCASolve(stream.get(), 0, nullptr, nullptr, nullptr, nullptr), -1);
  expect_error(CPLE_IllegalArg, "0 valid samples");
  const std::array<double, 5> x = {99, 1, 2, 3, 4};
  const std::array<double, 5> y = {-7, 4, 2, 3, 1};
  ASSERT_EQ(SPTStreamingCCAUpdate(stream.get(), 5, x.data(), y.data(), nullptr), CE_None);
  double correlation = 0;
  double a = 0;
  double b = 0;
  std::array<double, 2> means{};
  ASSERT_EQ(SPTStreamingCCASolve(stream.get(), 0, &correlation, &a, &b, means.data()), 1);
  EXPECT_NEAR(correlation, 0.8, 1e-12);
  EXPECT_NEAR(a, 1 / std::sqrt(1.25), 1e-12);
  EXPECT_NEAR(b, -a, 1e-12);
  EXPECT_NEAR(means[1], 2.5, 1e-12);
  EXPECT_EQ(SPTStreamingCCASampleCount(stream.get()), 4);
  EXPECT_EQ(SPTStreamingCCASolveCount(stream.get()), 1);
  EXPECT_EQ(SPTStreamingCCAUpdate(nullptr, 1, x.data(), y.data(), nullptr), CE_Failure);
  expect_error(CPLE_IllegalArg, "'stream' is NULL");
}

}  // namespace
}  // namespace spt::samples
