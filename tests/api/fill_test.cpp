// The C API's fill.
#include <gdal_spt.h>

#include <algorithm>

#include "tests/api/samples.h"

namespace spt::samples {
namespace {

using FillApi = ApiTest;

GDALDatasetUniquePtr filled(const char* output, GDALDataset* source, const char* flags,
                            GDALProgressFunc progress = nullptr) {
  const std::shared_ptr<SPTFillOptions> options(SPTFillOptionsNew(words(flags).List()),
                                                SPTFillOptionsFree);
  return own(SPTFill(output, nullptr, source, options.get(), progress, nullptr));
}

TEST_F(FillApi, AFileEqualsMemory) {
  const auto roads = open_roads();
  const auto in_memory = filled(nullptr, roads.get(), "-a lanes -tr 0.002 0.002");
  const auto on_disk = filled(path("a.tif").c_str(), roads.get(), "-a lanes -tr 0.002 0.002");
  ASSERT_TRUE(in_memory && on_disk) << CPLGetLastErrorMsg();
  EXPECT_STREQ(in_memory->GetDriverName(), "MEM");
  EXPECT_EQ(cells_of(*in_memory), cells_of(*on_disk));
}

TEST_F(FillApi, FillsWhatABurnLeft) {
  const auto roads = open_roads();
  const auto burned =
      own(SPTBurn(nullptr, nullptr, nullptr, roads.get(),
                  burn_options("-a lanes -tr 0.002 0.002 -a_nodata 0").get(), nullptr, nullptr));
  const auto surface = filled("ignored", burned.get(), "-method harmonic -of MEM");
  ASSERT_TRUE(surface) << CPLGetLastErrorMsg();
  EXPECT_EQ(std::ranges::min(cells_of(*burned)), 0);
  EXPECT_EQ(std::ranges::min(cells_of(*surface)), 2);
  EXPECT_EQ(std::ranges::max(cells_of(*surface)), 7);
}

TEST_F(FillApi, FailuresLeaveNothing) {
  const auto roads = open_roads();
  const std::string output = path("a.tif");
  EXPECT_EQ(SPTFillOptionsNew(words("-tension 3").List()), nullptr);
  expect_error(CPLE_IllegalArg, "-tension");
  EXPECT_FALSE(filled(output.c_str(), nullptr, ""));
  expect_error(CPLE_IllegalArg, "'source' is NULL");
  EXPECT_FALSE(filled(output.c_str(), roads.get(), "-a lanes -tr 0.01 0.01 -tol 1e-30"));
  expect_error(CPLE_AppDefined, "residual");
  const auto stop_halfway = [](double done, const char*, void*) { return done < 0.5 ? 1 : 0; };
  EXPECT_FALSE(filled(output.c_str(), roads.get(), "-a lanes -tr 0.01 0.01", stop_halfway));
  expect_error(CPLE_UserInterrupt, "Interrupted");
  EXPECT_TRUE(folder_is_empty());
}

}  // namespace
}  // namespace spt::samples
