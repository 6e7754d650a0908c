// Highway compiles this file once for each instruction set.
#include "core/burn/wide_lines.h"

#include "core/burn/pixel_strip.h"
#include "core/burn/wide_rule.h"
#include "core/common/highway.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/burn/wide_lines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spt::burn::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::uint32_t kChunk = 16;  // Segments that are tested together.
constexpr hn::CappedTag<float, kChunk> kLanes;

class WideLineDrawer {
 public:
  WideLineDrawer(const Drawing& drawing, const BlockToDraw& block, HostTarget& target)
      : drawing_(drawing), block_(block), target_(target) {}

  bool draw() {
    const std::size_t size = block_.points.strip_count() * format::kStripPoints + 2 * kChunk;
    const auto room = std::make_unique_for_overwrite<float[]>(2 * size);
    float* x = room.get();
    float* y = x + size;
    if (!estimate_places(estimate_, block_.points, x, y)) return false;
    for (float* axis : {x, y}) std::fill_n(axis + block_.points.count, 2 * kChunk, 0);
    for (std::uint32_t number = 0; number < block_.parts.count; ++number) {
      const Part part = block_.parts[number];
      if (part.drawn_as == DrawnAs::skipped) continue;
      const std::uint32_t last = part.first_point + part.point_count - 1;
      for (std::uint32_t first = part.first_point; first < last; first += kChunk) {
        const std::uint32_t count = std::min(kChunk, last - first);
        if (!draw_estimated(part, x + first, y + first, count)) draw_exactly(part, first, count);
      }
    }
    return true;
  }

 private:
  // The cells whose centres may be near `count` segments, in the pixels of the estimate.
  HWY_INLINE Window cells_near(const float* x, const float* y, std::uint32_t count) const {
    auto low_x = hn::Set(kLanes, x[0]);
    auto low_y = hn::Set(kLanes, y[0]);
    auto high_x = low_x;
    auto high_y = low_y;
    for (std::uint32_t i = 0; i < count; i += hn::Lanes(kLanes)) {
      const auto is_own = hn::FirstN(kLanes, count - i);
      const auto xs = hn::IfThenElse(is_own, hn::LoadU(kLanes, x + i + 1), low_x);
      const auto ys = hn::IfThenElse(is_own, hn::LoadU(kLanes, y + i + 1), low_y);
      low_x = hn::Min(low_x, xs);
      low_y = hn::Min(low_y, ys);
      high_x = hn::Max(high_x, xs);
      high_y = hn::Max(high_y, ys);
    }
    const auto first = [](auto low, float reach) {
      return static_cast<int>(std::ceil(hn::GetLane(hn::MinOfLanes(kLanes, low)) - reach - 0.5F));
    };
    const auto end = [](auto high, float reach) {
      return static_cast<int>(std::floor(hn::GetLane(hn::MaxOfLanes(kLanes, high)) + reach + 0.5F));
    };
    return {std::max(first(low_x, columns_), window_.left),
            std::max(first(low_y, rows_), window_.top),
            std::min(end(high_x, columns_), window_.right),
            std::min(end(high_y, rows_), window_.bottom)};
  }

  // Segments from the corner of `cells`, in units of the radius.
  struct Segments {
    alignas(64) float u[kChunk], v[kChunk], du[kChunk], dv[kChunk], inverse_square[kChunk];
  };

  HWY_INLINE void load(const float* x, const float* y, std::uint32_t count, const Window& cells,
                       Segments& out) const {
    for (std::uint32_t i = 0; i < count; i += hn::Lanes(kLanes)) {
      const auto is_own = hn::FirstN(kLanes, count - i);
      const auto at = [&](const float* axis, int side, int next) {
        return hn::IfThenElse(is_own, hn::LoadU(kLanes, axis + i + next),
                              hn::Set(kLanes, axis[0])) -
               hn::Set(kLanes, static_cast<float>(side));
      };
      const auto u_of = [&](int next) {
        return hn::Set(kLanes, across_) *
               hn::MulAdd(hn::Set(kLanes, shear_), at(y, cells.top, next), at(x, cells.left, next));
      };
      const auto v_of = [&](int next) { return hn::Set(kLanes, down_) * at(y, cells.top, next); };
      const auto du = u_of(1) - u_of(0);
      const auto dv = v_of(1) - v_of(0);
      hn::Store(u_of(0), kLanes, out.u + i);
      hn::Store(v_of(0), kLanes, out.v + i);
      hn::Store(du, kLanes, out.du + i);
      hn::Store(dv, kLanes, out.dv + i);
      hn::Store(hn::Set(kLanes, 1) / hn::Max(hn::MulAdd(du, du, dv * dv), hn::Set(kLanes, 1e-20F)),
                kLanes, out.inverse_square + i);
    }
  }

  static HWY_INLINE float least_square_distance(const Segments& s, std::uint32_t count, float u,
                                                float v) {
    auto least = hn::Set(kLanes, HUGE_VALF);
    for (std::uint32_t i = 0; i < count; i += hn::Lanes(kLanes)) {
      const auto du = hn::Load(kLanes, s.du + i);
      const auto dv = hn::Load(kLanes, s.dv + i);
      const auto to_u = hn::Set(kLanes, u) - hn::Load(kLanes, s.u + i);
      const auto to_v = hn::Set(kLanes, v) - hn::Load(kLanes, s.v + i);
      const auto along = hn::MulAdd(to_u, du, to_v * dv) * hn::Load(kLanes, s.inverse_square + i);
      const auto t = hn::Min(hn::Max(along, hn::Zero(kLanes)), hn::Set(kLanes, 1));
      const auto off_u = hn::NegMulAdd(t, du, to_u);
      const auto off_v = hn::NegMulAdd(t, dv, to_v);
      least = hn::Min(least, hn::MulAdd(off_u, off_u, off_v * off_v));
    }
    return hn::GetLane(hn::MinOfLanes(kLanes, least));
  }

  // Returns false if a cell is in doubt, or there are too many to test.
  HWY_INLINE bool draw_estimated(const Part& part, const float* x, const float* y,
                                 std::uint32_t count) {
    constexpr std::size_t kCellsForASegment = 24;
    const Window cells = cells_near(x, y, count);
    if (cells.width() <= 0 || cells.height() <= 0) return true;
    if (cells.width() > 64 || cells.area() > kCellsForASegment * (count + 2)) return false;
    // Each of a few dozen operations rounds by 2^-24 of the cells' extent.
    const float doubt =
        (error_ + 0x1p-19F * static_cast<float>(cells.width() + cells.height())) * slope_;
    Segments segments;  // NOLINT(*-member-init): loaded if a cell needs them.
    bool is_loaded = false;
    for (int j = 0; j < cells.height(); ++j) {
      const int row = estimate_.y.first_pixel + cells.top + j;
      const int left = estimate_.x.first_pixel + cells.left;
      for (std::uint64_t open = target_.open_cells(left, row, cells.width()); open != 0;
           open &= open - 1) {
        const int i = std::countr_zero(open);
        if (!std::exchange(is_loaded, true)) load(x, y, count, cells, segments);
        const float down = static_cast<float>(j) + 0.5F;
        const float square = least_square_distance(
            segments, count, across_ * (static_cast<float>(i) + 0.5F + shear_ * down),
            down_ * down);
        if (square > (1 + doubt) * (1 + doubt)) continue;
        if (square >= 1 - 2 * doubt) return false;
        accumulator_.add(part, {left + i, row, part.rank});
      }
    }
    return true;
  }

  HWY_NOINLINE void draw_exactly(const Part& part, std::uint32_t first, std::uint32_t count) {
    std::array<double, kChunk + 1> x{};
    std::array<double, kChunk + 1> y{};
    for (std::uint32_t i = 0; i <= count; ++i) {
      const std::uint32_t strip = (first + i) / format::kStripPoints;
      if (std::exchange(decoded_, strip) != strip)
        format::decode_strip(block_.points, strip, strip_);
      x[i] = strip_.x[(first + i) % format::kStripPoints];
      y[i] = strip_.y[(first + i) % format::kStripPoints];
    }
    if (block_.to_map != nullptr) (*block_.to_map)(x.data(), y.data(), count + 1);
    const auto vertex = [&](std::uint32_t i) {
      const Point pixel = drawing_.grid.to_pixel({x[i], y[i]});
      return Vertex{pixel.x, pixel.y, 0};
    };
    for (std::uint32_t i = 1; i <= count; ++i) {
      const Segment segment = {vertex(i), vertex(i - 1)};
      target_.spend(steps_of(segment));
      walk_wide(segment, drawing_, target_.canvas().window, {}, [&](int row, int left, int end) {
        accumulator_.add_until(end, part, {left, row, part.rank});
      });
    }
  }

  Window window_in_estimate() const {
    const auto from = [](int first, std::int64_t side) {
      return static_cast<int>(std::clamp<std::int64_t>(side - first, -(1 << 29), 1 << 29));
    };
    const Window& window = target_.canvas().window;
    return {from(estimate_.x.first_pixel, window.left), from(estimate_.y.first_pixel, window.top),
            from(estimate_.x.first_pixel, window.right),
            from(estimate_.y.first_pixel, window.bottom)};
  }

  const Drawing& drawing_;
  const BlockToDraw& block_;
  HostTarget& target_;
  HostAccumulator accumulator_ = {{drawing_, target_.canvas()}, target_};
  PixelEstimate estimate_ = *block_.estimate;
  Window window_ = window_in_estimate();
  // The brush's frame, over its radius.
  float across_ = static_cast<float>(drawing_.brush.frame.across / drawing_.brush.radius);
  float shear_ = static_cast<float>(drawing_.brush.frame.shear);
  float down_ = static_cast<float>(drawing_.brush.frame.down / drawing_.brush.radius);
  /// The most that a distance changes if a vertex moves by a pixel along each axis.
  float slope_ = across_ * (1 + std::abs(shear_)) + down_;
  /// In pixels. The estimate's margin is doubled for its own rounding, and for counting from a
  /// cell.
  float error_ = 2 * (0.5F - std::min(estimate_.x.trusted, estimate_.y.trusted)) + 0x1p-23F;
  float columns_ = std::hypot(1 / across_, shear_ / down_) + 2 * error_ + 0x1p-16F;
  float rows_ = 1 / down_ + 2 * error_ + 0x1p-16F;
  format::Strip strip_{};
  std::uint32_t decoded_ = UINT32_MAX;
};

}  // namespace

bool draw_by_tests(const Drawing& drawing, const BlockToDraw& block, HostTarget& target) {
  return WideLineDrawer(drawing, block, target).draw();
}

}  // namespace spt::burn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spt::burn {

HWY_EXPORT(draw_by_tests);

bool suits_estimated_width(const Drawing& drawing, const PixelLayout& layout) {
  constexpr int kMostReach = 8;
  const Brush& brush = drawing.brush;
  return drawing.rule == LineRule::wide && layout.merge != Merge::sum && !brush.has_radii &&
         !brush.follows_ground && drawing.reach <= kMostReach &&
         brush.radius > brush.frame.down / 16;
}

bool draw_wide_lines(const Drawing& drawing, const BlockToDraw& block, HostTarget& target) {
  return HWY_DYNAMIC_DISPATCH(draw_by_tests)(drawing, block, target);
}

}  // namespace spt::burn
#endif
