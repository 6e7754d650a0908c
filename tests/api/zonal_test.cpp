// The C API's zonal statistics.
#include <gdal_spt.h>

#include "tests/api/samples.h"

namespace spt::samples {
namespace {

class ZonalApi : public ApiTest {
 protected:
  GDALDatasetUniquePtr summarised(const char* output, const char* flags,
                                  GDALProgressFunc progress = nullptr) const {
    const std::shared_ptr<SPTZonalOptions> options(SPTZonalOptionsNew(words(flags).List()),
                                                   SPTZonalOptionsFree);
    return own(SPTZonal(output, nullptr, roads.get(), nullptr, raster.get(), options.get(),
                        progress, nullptr));
  }

  GDALDatasetUniquePtr roads = open_roads();
  GDALDatasetUniquePtr raster = own(SPTBurn(
      nullptr, nullptr, nullptr, roads.get(),
      burn_options("-a lanes -te -80 37 -79.9 37.1 -tr 0.002 0.002").get(), nullptr, nullptr));
};

TEST_F(ZonalApi, ATableInMemoryOrInAFile) {
  for (const std::string& output : {std::string(), path("a.gpkg")}) {
    const auto table = summarised(output.c_str(), "-stat count,mean -select name -where lanes=7");
    ASSERT_TRUE(table) << CPLGetLastErrorMsg();
    EXPECT_EQ(table->GetLayer(0)->GetFeatureCount(), 1);
    const OGRFeatureUniquePtr square(table->GetLayer(0)->GetNextFeature());
    EXPECT_STREQ(square->GetFieldAsString("name"), "c");
    EXPECT_EQ(square->GetFieldAsDouble("count"), 100);
    EXPECT_EQ(square->GetFieldAsDouble("mean"), 7);
  }
}

TEST_F(ZonalApi, FailuresLeaveNothing) {
  EXPECT_EQ(SPTZonalOptionsNew(words("-stat most").List()), nullptr);
  expect_error(CPLE_IllegalArg, "-stat");
  const auto stop_at_once = [](double, const char*, void*) { return 0; };
  EXPECT_FALSE(summarised(path("a.csv").c_str(), "", stop_at_once));
  expect_error(CPLE_UserInterrupt, "Interrupted");
  raster.reset();
  EXPECT_FALSE(summarised(path("a.csv").c_str(), ""));
  expect_error(CPLE_IllegalArg, "'raster' is NULL");
  EXPECT_TRUE(folder_is_empty());
}

}  // namespace
}  // namespace spt::samples
