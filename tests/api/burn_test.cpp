// The C API's burns, against GDALRasterize() and against each other.
#include <gdal_utils.h>

#include <algorithm>
#include <thread>

#include "tests/api/samples.h"

namespace spt::samples {
namespace {

using BurnApi = ApiTest;
using Job = std::unique_ptr<SPTBurnJob, decltype(&SPTBurnJobClose)>;

GDALDatasetUniquePtr burn(const char* output, GDALDataset& source, const char* flags) {
  return own(
      SPTBurn(output, nullptr, nullptr, &source, burn_options(flags).get(), nullptr, nullptr));
}

GDALDatasetH rasterize(GDALDatasetH output, GDALDataset& source, const char* flags) {
  GDALRasterizeOptions* options = GDALRasterizeOptionsNew(words(flags).List(), nullptr);
  GDALDatasetH raster =
      GDALRasterize(output != nullptr ? nullptr : "", output, &source, options, nullptr);
  GDALRasterizeOptionsFree(options);
  return raster;
}

constexpr const char* kCompatible = "-of MEM -a lanes -te -80.01 36.99 -79.89 37.11 -ts 97 83";

TEST_F(BurnApi, EqualsGdalRasterize) {
  const auto roads = open_roads();
  const auto ours = burn("ignored", *roads, kCompatible);
  ASSERT_TRUE(ours) << CPLGetLastErrorMsg();
  EXPECT_STREQ(ours->GetDriverName(), "MEM");
  EXPECT_EQ(cells_of(*ours), cells_of(*own(rasterize(nullptr, *roads, kCompatible))));
  EXPECT_EQ(std::ranges::max(cells_of(*ours)), 7);
}

TEST_F(BurnApi, UpdatesAnOpenRaster) {
  const auto roads = open_roads();
  const auto ours = burn(nullptr, *roads, kCompatible);
  const auto theirs = burn(nullptr, *roads, kCompatible);
  EXPECT_EQ(SPTBurn(nullptr, ours.get(), nullptr, roads.get(), burn_options("-burn 10 -add").get(),
                    nullptr, nullptr),
            ours.get());
  rasterize(theirs.get(), *roads, "-burn 10 -add");
  EXPECT_EQ(cells_of(*ours), cells_of(*theirs));
}

TEST_F(BurnApi, AFileEqualsMemory) {
  const auto file = own(SPTBurn(path("a.tif").c_str(), nullptr, kRoads, nullptr,
                                burn_options("").get(), nullptr, nullptr));
  ASSERT_TRUE(file) << CPLGetLastErrorMsg();
  EXPECT_EQ(cells_of(*file), cells_of(*burn(nullptr, *open_roads(), "")));
}

TEST_F(BurnApi, ReportsWhatIsWrong) {
  EXPECT_FALSE(burn_options("-tr 30"));
  expect_error(CPLE_IllegalArg, "-tr");
  EXPECT_FALSE(burn_options("-at in.shp"));
  expect_error(CPLE_IllegalArg, "in.shp");
  EXPECT_EQ(SPTBurn(nullptr, nullptr, kRoads, nullptr, nullptr, nullptr, nullptr), nullptr);
  expect_error(CPLE_IllegalArg, "'options' is NULL");
  const auto plain = burn_options("");
  EXPECT_EQ(SPTBurn(nullptr, nullptr, nullptr, nullptr, plain.get(), nullptr, nullptr), nullptr);
  expect_error(CPLE_IllegalArg, "'source' is NULL");
  EXPECT_EQ(
      SPTBurn(nullptr, nullptr, path("no.spt").c_str(), nullptr, plain.get(), nullptr, nullptr),
      nullptr);
  expect_error(CPLE_FileIO, "no.spt");
  const auto roads = open_roads();
  EXPECT_FALSE(burn(nullptr, *roads, "-t_srs utm -tr 0.001 0.001"));
  expect_error(CPLE_IllegalArg, "of memory");
  const auto read_only = burn(path("a.tif").c_str(), *roads, "");
  EXPECT_EQ(SPTBurn(nullptr, read_only.get(), kRoads, nullptr, plain.get(), nullptr, nullptr),
            nullptr);
  expect_error(CPLE_IllegalArg, "read-only");
  const Job job(
      SPTBurnJobOpen(kRoads, nullptr, burn_options("-burn 1 -ts 9 9").get(), nullptr, nullptr),
      SPTBurnJobClose);
  EXPECT_EQ(SPTBurnJobRun(job.get(), path("a.tif").c_str(), 0, 0, 1, 1, nullptr, nullptr), nullptr);
  expect_error(CPLE_IllegalArg, "exists");
  EXPECT_EQ(SPTBurnJobRun(job.get(), path("a.png").c_str(), 0, 0, 1, 1, nullptr, nullptr), nullptr);
  expect_error(CPLE_IllegalArg, "-of");
  EXPECT_EQ(SPTBurnJobCanReach(nullptr, 0, 0, 1, 1), -1);
  expect_error(CPLE_IllegalArg, "'job' is NULL");
}

struct Calls {
  std::size_t allowed = SIZE_MAX;
  std::vector<double> shares;
  std::thread::id thread = std::this_thread::get_id();

  static int CPL_STDCALL note(double done, const char* /*message*/, void* data) {
    auto& calls = *static_cast<Calls*>(data);
    EXPECT_EQ(std::this_thread::get_id(), calls.thread);
    calls.shares.push_back(done);
    return static_cast<int>(calls.shares.size() <= calls.allowed);
  }
};

TEST_F(BurnApi, CancellingAtAnyCallLeavesNothingOrEverything) {
  const auto options = burn_options("-of COG -ts 700 700 -wm 1");
  for (std::size_t allowed = 0;; ++allowed) {
    Calls calls;
    calls.allowed = allowed;
    const auto raster = own(SPTBurn(path("a.tif").c_str(), nullptr, kRoads, nullptr, options.get(),
                                    Calls::note, &calls));
    EXPECT_TRUE(std::ranges::is_sorted(calls.shares));
    if (raster) {
      EXPECT_EQ(calls.shares.back(), 1);
      EXPECT_GT(allowed, 3);
      break;
    }
    expect_error(CPLE_UserInterrupt, "Interrupted");
    ASSERT_TRUE(folder_is_empty());
  }
}

TEST_F(BurnApi, WindowsOfAJobMakeTheWhole) {
  const auto roads = open_roads();
  for (const char* flags : {"-a lanes -tr 0.001 0.001", "-merge length -t_srs utm -tr 90 90",
                            "-burn 3 -i -init 1 -ts 90 70", "-ts 200 200 -window 20 30 90 100"}) {
    SCOPED_TRACE(flags);
    const auto whole = burn(nullptr, *roads, flags);
    const Job job(SPTBurnJobOpen(kRoads, nullptr, burn_options(flags).get(), nullptr, nullptr),
                  SPTBurnJobClose);
    const auto described = own(SPTBurnJobDescribe(job.get()));
    ASSERT_EQ(described->GetRasterXSize(), whole->GetRasterXSize());
    ASSERT_EQ(described->GetRasterYSize(), whole->GetRasterYSize());
    for (int y = 0; y < whole->GetRasterYSize(); y += 41) {
      for (int x = 0; x < whole->GetRasterXSize(); x += 37) {
        const int width = std::min(37, whole->GetRasterXSize() - x);
        const int height = std::min(41, whole->GetRasterYSize() - y);
        const auto part =
            own(SPTBurnJobRun(job.get(), nullptr, x, y, width, height, nullptr, nullptr));
        EXPECT_EQ(cells_of(*part), cells_of(*whole, x, y, width, height));
      }
    }
    EXPECT_EQ(SPTBurnJobRun(job.get(), nullptr, 1, 0, INT_MAX, 1, nullptr, nullptr), nullptr);
    expect_error(CPLE_IllegalArg, "not inside the raster");
  }
}

TEST_F(BurnApi, ThreadsShareOptionsAndAJob) {
  const char* flags = "-merge sum -a lanes -t_srs EPSG:2053 -ts 300 300 -threads 2";
  const auto options = burn_options(flags);
  const std::vector<double> expected = cells_of(*burn(nullptr, *open_roads(), flags));
  Job job(nullptr, SPTBurnJobClose);
  // The job outlives the thread that opened it.
  std::thread([&] {
    job.reset(SPTBurnJobOpen(kRoads, nullptr, options.get(), nullptr, nullptr));
  }).join();
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int i = 0; i < 6; ++i) {
    threads.emplace_back([&, name = path(std::to_string(i) + ".tif")] {
      const auto file =
          own(SPTBurn(name.c_str(), nullptr, kRoads, nullptr, options.get(), nullptr, nullptr));
      const auto part = own(SPTBurnJobRun(job.get(), nullptr, 0, 0, 300, 300, nullptr, nullptr));
      ASSERT_TRUE(file && part);
      EXPECT_EQ(cells_of(*file), expected);
      EXPECT_EQ(cells_of(*part), expected);
    });
  }
}

TEST_F(BurnApi, ThreadsPlanJobsOnOneSource) {
  const std::array grids = {"-t_srs EPSG:3857 -ts 90 70", "-t_srs EPSG:2053 -ts 50 50 -merge max",
                            "-te -80 37 -79.95 37.05 -ts 40 40", "-t_srs EPSG:3857 -tr 200 200"};
  const auto with_field = [](const char* grid) { return std::string("-a lanes ") + grid; };
  const std::shared_ptr<SPTBurnSource> source(
      SPTBurnSourceOpen(kRoads, nullptr, burn_options("-a lanes").get(), nullptr, nullptr),
      SPTBurnSourceClose);
  EXPECT_EQ(SPTBurnSourcePlan(source.get(), burn_options("-a name").get(), nullptr, nullptr),
            nullptr);
  expect_error(CPLE_IllegalArg, "has been read with other");
  std::vector<std::jthread> threads;
  threads.reserve(grids.size());
  for (const char* grid : grids) {
    const std::string flags = with_field(grid);
    threads.emplace_back(
        [&, flags, expected = cells_of(*burn(nullptr, *open_roads(), flags.c_str()))] {
          const Job job(
              SPTBurnSourcePlan(source.get(), burn_options(flags.c_str()).get(), nullptr, nullptr),
              SPTBurnJobClose);
          int width = 0;
          int height = 0;
          ASSERT_EQ(SPTBurnJobGetSize(job.get(), &width, &height), CE_None);
          const auto whole =
              own(SPTBurnJobRun(job.get(), nullptr, 0, 0, width, height, nullptr, nullptr));
          EXPECT_EQ(cells_of(*whole), expected);
        });
  }
}

TEST_F(BurnApi, AnAddedSourceIsDrawnToo) {
  const auto options = burn_options("-burn 1 -merge sum -ts 60 60");
  ASSERT_EQ(SPTBurnOptionsAddSource(options.get(), kRoads, nullptr), CE_None);
  const auto twice =
      own(SPTBurn(nullptr, nullptr, kRoads, nullptr, options.get(), nullptr, nullptr));
  EXPECT_EQ(cells_of(*twice),
            cells_of(*burn(nullptr, *open_roads(), "-burn 2 -merge sum -ts 60 60")));
}

}  // namespace
}  // namespace spt::samples
