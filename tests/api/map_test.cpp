// The C API's maps.
#include <gdal_spt.h>

#include "tests/api/samples.h"

namespace spt::samples {
namespace {

class MapApi : public ApiTest {
 protected:
  GDALDatasetUniquePtr drawn(const char* output, const char* flags,
                             GDALProgressFunc progress = nullptr) const {
    const std::shared_ptr<SPTMapOptions> options(SPTMapOptionsNew(words(flags).List()),
                                                 SPTMapOptionsFree);
    return own(SPTMap(output, nullptr, roads.get(), options.get(), progress, nullptr));
  }

  GDALDatasetUniquePtr roads = open_roads();
};

TEST_F(MapApi, APictureInMemoryOrInAFile) {
  for (const std::string& output : {std::string(), path("a.png")}) {
    const auto picture =
        drawn(output.c_str(), "-ts 90 60 -color #640000 -background #c80000 -fill 1 -outline none");
    ASSERT_TRUE(picture) << CPLGetLastErrorMsg();
    std::array<double, 2> reds{};
    ASSERT_EQ(picture->GetRasterBand(1)->ComputeRasterMinMax(FALSE, reds.data()), CE_None);
    EXPECT_EQ(reds, (std::array<double, 2>{100, 200}));
  }
}

TEST_F(MapApi, FailuresLeaveNothing) {
  EXPECT_EQ(SPTMapOptionsNew(words("-color grene").List()), nullptr);
  expect_error(CPLE_IllegalArg, "-color");
  EXPECT_FALSE(drawn(path("a.png").c_str(), "", [](double, const char*, void*) { return 0; }));
  expect_error(CPLE_UserInterrupt, "Interrupted");
  EXPECT_FALSE(drawn(path("a.sptmap").c_str(), ""));
  expect_error(CPLE_IllegalArg, "only files");
  EXPECT_FALSE(drawn(nullptr, "-serve"));
  expect_error(CPLE_IllegalArg, "Only the tool");
  EXPECT_TRUE(folder_is_empty());
}

}  // namespace
}  // namespace spt::samples
