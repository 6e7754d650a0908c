#include "lib/gdal/own_thread.h"

#include <gtest/gtest.h>

#include <atomic>

namespace spt {
namespace {

TEST(OwnThread, ThreadStateOutlivesTheObject) {
  static std::atomic<bool> context_is_alive = false;
  struct Context {
    Context() { context_is_alive = true; }
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context() { context_is_alive = false; }
  };
  std::thread::id maker;
  std::thread::id destroyer;
  std::shared_ptr<int> made;
  std::thread([&] {
    made = make_on_own_thread([&] {
      thread_local const Context context;
      maker = std::this_thread::get_id();
      return std::shared_ptr<int>(new int(7), [&](const int* value) {
        EXPECT_TRUE(context_is_alive);
        destroyer = std::this_thread::get_id();
        delete value;
      });
    });
  }).join();
  EXPECT_EQ(*made, 7);
  EXPECT_TRUE(context_is_alive);
  made.reset();
  EXPECT_EQ(destroyer, maker);
  EXPECT_FALSE(context_is_alive);
}

TEST(OwnThread, CarriesOptionsThereAndFailuresBack) {
  const CPLConfigOptionSetter option("SPT_TEST_OPTION", "here", false);
  const auto fail = []() -> std::shared_ptr<int> {
    throw std::runtime_error(CPLGetConfigOption("SPT_TEST_OPTION", "missing"));
  };
  try {
    make_on_own_thread(fail);
    FAIL();
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "here");
  }
}

}  // namespace
}  // namespace spt
