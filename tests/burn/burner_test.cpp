// The section pipeline, with a second CPU backend standing in for the GPU.
#include "core/burn/burner.h"

#include <gtest/gtest.h>

#include <random>

#include "core/burn/host_canvas.h"
#include "core/common/in_order.h"
#include "core/format/writer.h"

namespace spt::burn {
namespace {

constexpr Window kWindow = {0, 0, 64, 48};

// Draws on a canvas of its own, and fails after a given number of blocks.
class SecondDevice : public Backend {
 public:
  SecondDevice(unsigned lanes, int blocks_before_failure)
      : inner_(make_cpu_backend(lanes, {})), left_(blocks_before_failure) {}

  std::string name() const override { return "second"; }
  void begin_tile(const Canvas& host) override {
    host_ = host;
    own_ = memory_.emplace(host.layout, host.bands, host.window.area()).canvas(host.window);
    inner_->begin_tile(own_);
  }
  Lane& lane(unsigned number) override {
    if (left_-- == 0) throw DeviceError("a kernel failed");
    return inner_->lane(number);
  }
  PackedFlags end_tile(bool host_is_blank) override {
    const std::size_t words = divide_up<std::size_t>(own_.pixel_count(), 64);
    const HostArray<std::uint64_t> bits = host_array<std::uint64_t>(words);
    for (std::size_t i = 0; i < own_.pixel_count(); ++i)
      bits.get()[i / 64] |= std::uint64_t{own_.reached[i]} << i % 64;
    if (host_is_blank && own_.layout.words == 0) return bits;
    merge_pixels(host_, 0, {bits.get(), words}, own_.words);
    return {};
  }

 private:
  std::unique_ptr<Backend> inner_;
  std::atomic<int> left_;
  std::optional<CanvasMemory> memory_;
  Canvas host_;
  Canvas own_;
};

class Pipeline : public testing::TestWithParam<Merge> {
 protected:
  // Written by several threads, so that ThreadSanitizer sees that pipeline too.
  Pipeline() {
    // The spool's memory runs out part-way.
    source::Spool spool(format::scratch_storage(testing::TempDir(), 20000), {});
    InOrder<format::EncodedBlock>::run(
        200, 4, 5000,
        [](std::size_t seed, const auto& emit) {
          emit(format::encode_block(random_block(seed), format::Encoding::packed), 1000);
        },
        [&](std::size_t, format::EncodedBlock block) { spool.add(std::move(block)); },
        [](std::size_t) {});
    layer_.blocks = spool.finish();
    drawing_.grid = {kWindow.right, kWindow.bottom, {}};
    layer_.make_selector = [] {
      return [](const format::BlockEntry& block, source::Selection& out) {
        out.values.clear();
        for (std::uint32_t i = 0; i < block.feature_count; ++i)
          out.values.push_back(bits_as<std::uint64_t>(std::sin(block.first_feature + i)));
      };
    };
  }

  static format::Features random_block(std::size_t seed) {
    std::mt19937_64 random(seed);
    format::Features block;
    for (int feature = 0; feature < 10; ++feature) {
      for (int i = 0; i < 5; ++i)
        block.geometries.points.push_back(
            {static_cast<double>(random() % 140) / 2, static_cast<double>(random() % 100) / 2});
      block.geometries.end_part(feature == 0 ? format::PartKind::outer_ring
                                             : format::PartKind::line);
      block.geometries.end_feature(
          format::geometry_type(feature == 0 ? format::Shape::polygon : format::Shape::line));
    }
    return block;
  }

  std::vector<std::uint64_t> cells(unsigned threads, GpuOffer offer = {}) {
    const std::span layers(&layer_, 1);
    source::BlockIndex index(layers, {}, drawing_.reach, threads);
    index.focus(kWindow);
    const PixelLayout layout = GetParam() == Merge::sum
                                   ? summing_layout(survey_values(layers, index, false, threads),
                                                    false, false, index.rank_limit())
                                   : choosing_layout(GetParam(), {}, index.rank_limit());
    const CanvasMemory memory(layout, 1, kWindow.area());
    tuning.section_bytes = 1;
    Burner burner(layers, index, drawing_, threads, tuning, std::move(offer));
    burner.bin({kWindow, 0, 0, kWindow.right, kWindow.bottom}, memory.canvas(kWindow),
               format::scratch_storage(testing::TempDir()), [](double) {});
    const DrawnTile drawn = burner.draw(memory.canvas(kWindow), [](double) {});
    kept_apart = !drawn.on_canvas;
    BandRecipe recipe;
    if (GetParam() == Merge::cover) recipe.constant = {1};
    report = burner.report();
    failure = burner.gpu_failure();
    std::vector<std::uint64_t> out(kWindow.area());
    drawn.resolve(recipe, kWindow, reinterpret_cast<std::uint8_t*>(out.data()), kWindow.right);
    return out;
  }

  static GpuOffer late_device(unsigned threads, int blocks_before_failure) {
    return {[=, polls = 0](double) mutable {
              return ++polls < 20 ? GpuStatus{polls > 10, nullptr}
                                  : GpuStatus{false, std::make_unique<SecondDevice>(
                                                         threads, blocks_before_failure)};
            },
            false};
  }

  Tuning tuning = {.binning = Binning::never};
  BurnReport report;
  std::string failure;
  bool kept_apart = false;

 private:
  source::PlacedLayer layer_;
  Drawing drawing_;
};

TEST_P(Pipeline, TwoDevicesAndManyThreadsGiveTheSameCells) {
  const std::vector<std::uint64_t> expected = cells(1);
  EXPECT_EQ(cells(5), expected);
  EXPECT_EQ(cells(5, late_device(5, -1)), expected);
  EXPECT_EQ(cells(1, late_device(1, -1)), expected);
  EXPECT_EQ(report.cpu_blocks, 10);
  EXPECT_EQ(report.gpu_blocks, 190);
  EXPECT_EQ(report.points, 10000);
}

TEST_P(Pipeline, TheCpuRedoesATileWhoseKernelFailed) {
  const std::vector<std::uint64_t> expected = cells(1);
  for (const int blocks : {0, 1, 100, 190}) {
    EXPECT_EQ(cells(1, late_device(1, blocks)), expected);
    EXPECT_EQ(failure, "a kernel failed");
    EXPECT_EQ(report.points, 10000);
  }
  EXPECT_EQ(cells(4, late_device(4, 10)), expected);
}

TEST_P(Pipeline, OnlyFlagsThatTheCpuHadNoPartInAreKeptApart) {
  const std::vector<std::uint64_t> expected = cells(1);
  const auto ready = [](double) { return GpuStatus{false, std::make_unique<SecondDevice>(3, -1)}; };
  EXPECT_EQ(cells(3, {ready, true}), expected);
  EXPECT_EQ(kept_apart, GetParam() == Merge::cover);
  cells(1, late_device(1, -1));
  EXPECT_FALSE(kept_apart);
}

TEST_P(Pipeline, RunsGiveTheCellsOfACanvas) {
  const std::vector<std::uint64_t> expected = cells(1);
  tuning.binning = Binning::always;
  EXPECT_EQ(cells(3), expected);
  EXPECT_TRUE(kept_apart);
  EXPECT_EQ(report.points, 10000);
  tuning.run_bytes = 50000;  // They spill, and come back in batches.
  EXPECT_EQ(cells(3), expected);
  EXPECT_FALSE(kept_apart);
}

TEST_P(Pipeline, ARequiredDeviceFailsWithItsCause) {
  EXPECT_THROW(cells(3, {[](double) {
                           return GpuStatus{false, std::make_unique<SecondDevice>(3, 10)};
                         },
                         true}),
               DeviceError);
}

INSTANTIATE_TEST_SUITE_P(Merges, Pipeline,
                         testing::Values(Merge::cover, Merge::last, Merge::min, Merge::sum));

TEST(PackedFlags, AnyPartResolvesToWhatMergingGives) {
  std::mt19937_64 random(7);
  const Window window = {5, 9, 206, 20};
  const CanvasMemory memory(choosing_layout(Merge::cover, {}, 1), 2, window.area());
  const Canvas merged = memory.canvas(window);
  const std::size_t words = divide_up<std::size_t>(merged.pixel_count(), 64);
  const HostArray<std::uint64_t> flags = host_array<std::uint64_t>(words);
  const std::span bits(flags.get(), words);
  std::fill_n(&bits[20], 3, ~std::uint64_t{0});
  for (int i = 0; i < 150; ++i) {
    const std::size_t pixel = random() % merged.pixel_count();
    bits[pixel / 64] |= std::uint64_t{1} << pixel % 64;
  }
  merge_pixels(merged, 0, bits, nullptr);
  const auto between = [&](int low, int end) {
    return std::uniform_int_distribution(low, end - 1)(random);
  };
  const DrawnTile on_canvas = {merged, true};
  const DrawnTile packed = {merged, false, flags};
  for (int i = 0; i < 500; ++i) {
    Window part = {between(window.left, window.right), between(window.top, window.bottom)};
    part.right = 1 + between(part.left, window.right);
    part.bottom = 1 + between(part.top, window.bottom);
    const BandRecipe recipe = {i % 2, {}, CellValue{1}, false, false, {}};
    const auto cells_of = [&](const DrawnTile& tile) {
      std::vector<std::uint64_t> cells(part.area());
      tile.resolve(recipe, part, reinterpret_cast<std::uint8_t*>(cells.data()), part.width());
      return cells;
    };
    ASSERT_EQ(packed.reaches(part, i % 2), on_canvas.reaches(part, i % 2));
    ASSERT_EQ(cells_of(packed), cells_of(on_canvas));
  }
}

}  // namespace
}  // namespace spt::burn
