// Highway compiles this file once for each instruction set.
#include "core/burn/host_inker.h"

#include <array>
#include <utility>

#include "core/burn/ink_rule.h"
#include "core/common/highway.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/burn/host_inker.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spt::burn::HWY_NAMESPACE {
namespace {

using format::kStripPoints;

// What each of four pixels gets of a dab's mass. A whole strip's sums fit.
using Amounts = std::uint32_t __attribute__((vector_size(4 * sizeof(std::uint32_t))));

// By the dab's subpixel within its pixel, row after row.
const std::array<Amounts, kSubpixels * kSubpixels>& shares() {
  static const auto kShares = [] {
    std::array<Amounts, kSubpixels * kSubpixels> table{};
    for (int place = 0; place < std::ssize(table); ++place) {
      std::uint64_t amounts[4] = {};
      share_out({place % kSubpixels, place / kSubpixels, 1}, amounts);
      for (int i = 0; i < 4; ++i) table[place][i] = amounts[i];
    }
    return table;
  }();
  return kShares;
}

// A strip in pixel space, and the segment that arrives at each of its points as a dab.
struct DabStrip {
  // The mass of a segment that is too long, or not finite.
  static constexpr std::int32_t kNoDab = -1;
  alignas(64) double x[kStripPoints + 1];  // The last point of the strip before comes first.
  alignas(64) double y[kStripPoints + 1];
  alignas(64) std::int32_t column[kStripPoints];
  alignas(64) std::int32_t row[kStripPoints];
  alignas(64) std::int32_t mass[kStripPoints];
  // A run is a series of dabs that share their four pixels. Each dab knows where its own ends.
  alignas(64) std::uint32_t run_end[kStripPoints];
  Amounts from_here_on[kStripPoints + 1];

  // The compiler makes vectors of these loops.
  void load(const format::Strip& on_map, std::size_t count, const Affine to_pixel,
            const Window window) {
    x[0] = x[kStripPoints];
    y[0] = y[kStripPoints];
    for (std::size_t i = 0; i < count; ++i) {
      const Point pixel = to_pixel({on_map.x[i], on_map.y[i]});
      x[i + 1] = pixel.x;
      y[i + 1] = pixel.y;
    }
    for (std::size_t i = 0; i < count; ++i) {
      const double length = length_of({x[i], y[i]}, {x[i + 1], y[i + 1]});
      column[i] = subpixel_of((x[i] + x[i + 1]) / 2, window.left);
      row[i] = subpixel_of((y[i] + y[i + 1]) / 2, window.top);
      mass[i] = mass_of(length <= kLongestDab ? length : (kNoDab - 1.0) / kMassUnit);
    }
    find_runs(static_cast<std::uint32_t>(count));
  }

  void find_runs(std::uint32_t count) {
    alignas(64) std::uint32_t place[kStripPoints];
    for (std::size_t i = 0; i < count; ++i)
      place[i] = (row[i] & (kSubpixels - 1)) * kSubpixels + (column[i] & (kSubpixels - 1));
    for (std::uint32_t i = 1; i < count; ++i) {
      const int moved = ((column[i] ^ column[i - 1]) | (row[i] ^ row[i - 1])) >> kSubpixelBits;
      run_end[i - 1] = (moved | mass[i] >> 31) != 0 ? i : count;
    }
    run_end[count - 1] = count;
    const Amounts* table = shares().data();
    Amounts sum = from_here_on[count] = Amounts{};
    for (std::uint32_t i = count, end = count; i-- > 0;) {
      run_end[i] = end = std::min(end, run_end[i]);
      from_here_on[i] = sum += table[place[i]] * static_cast<std::uint32_t>(mass[i]);
    }
  }
};

// Gathers the ink of dabs for as long as they share their four pixels.
template <typename Words>
class DabJoiner {
 public:
  explicit DabJoiner(const Canvas& canvas) : inker_{canvas} {}

  void use(const Nib& nib) {
    flush();
    nib_ = nib;
    covered_.x = INT32_MIN;
  }

  HWY_INLINE void add(const Dab& dab) {
    move_to(dab);
    share_out(dab, amounts_);
    if (nib_.width > 1) cover(dab);
  }

  // The dabs are of one run.
  HWY_INLINE void add(const DabStrip& dabs, std::uint32_t first, std::uint32_t end) {
    move_to({dabs.column[first], dabs.row[first]});
    const Amounts sum = dabs.from_here_on[first] - dabs.from_here_on[end];
    for (int i = 0; i < 4; ++i) amounts_[i] += sum[i];
    for (std::uint32_t i = first; nib_.width > 1 && i < end; ++i)
      cover({dabs.column[i], dabs.row[i]});
  }

  void stroke(const Segment& segment) const { inker_.stroke(nib_, segment, {}); }

  HWY_INLINE void flush() {
    inker_.add_ink(nib_, column_, row_, amounts_);
    std::ranges::fill(amounts_, 0);
  }

 private:
  HWY_INLINE void move_to(const Dab& dab) {
    if (dab.x >> kSubpixelBits == column_ && dab.y >> kSubpixelBits == row_) return;
    flush();
    column_ = dab.x >> kSubpixelBits;
    row_ = dab.y >> kSubpixelBits;
  }

  HWY_INLINE void cover(const Dab& dab) {
    if (dab.x != covered_.x || dab.y != covered_.y) inker_.cover(nib_, covered_ = dab);
  }

  Inker<Words> inker_;
  Nib nib_;
  Dab covered_ = {INT32_MIN, 0, 0};
  int column_ = 0;
  int row_ = 0;
  std::uint64_t amounts_[4] = {};
};

template <typename Words>
void ink_parts(const Drawing& drawing, const BlockToDraw& block, StripLocator& locator,
               const Canvas canvas, const Checkpoint& checkpoint) {
  DabStrip dabs;  // NOLINT(*-member-init): loaded before it is read.
  dabs.x[kStripPoints] = dabs.y[kStripPoints] = kNaN;
  std::uint32_t base = 0;
  std::uint32_t loaded = 0;
  const auto load_until = [&](std::uint32_t point) {
    for (; point >= loaded; loaded += kStripPoints) {
      checkpoint();
      base = loaded;
      const std::uint32_t strip = base / kStripPoints;
      dabs.load(locator.on_map(block, strip), block.points.strip_size(strip), drawing.grid.to_pixel,
                canvas.window);
    }
  };
  DabJoiner<Words> joiner(canvas);
  std::pair<std::uint64_t, DrawnAs> last_look = {0, DrawnAs::skipped};
  for (std::uint32_t number = 0; number < block.parts.count; ++number) {
    const Part part = block.parts[number];
    if (part.drawn_as == DrawnAs::skipped) continue;
    if (const std::pair look(part.value, part.drawn_as); look != last_look) {
      joiner.use(Nib::of(drawing.inking, part));
      last_look = look;
    }
    load_until(part.first_point);
    if (part.drawn_as == DrawnAs::point) {
      const Point at = {dabs.x[part.first_point - base + 1], dabs.y[part.first_point - base + 1]};
      joiner.add(
          {subpixel_of(at.x, canvas.window.left), subpixel_of(at.y, canvas.window.top), kMassUnit});
      continue;
    }
    const std::uint32_t end = part.first_point + part.point_count;
    for (std::uint32_t point = part.first_point + 1; point < end; point = loaded) {
      load_until(point);
      for (std::uint32_t i = point - base, last = std::min(end, loaded) - base; i < last;) {
        if (dabs.mass[i] >= 0) {
          const std::uint32_t first = std::exchange(i, std::min(dabs.run_end[i], last));
          joiner.add(dabs, first, i);
          continue;
        }
        const Segment segment = {{dabs.x[i], dabs.y[i], 0}, {dabs.x[i + 1], dabs.y[i + 1], 0}};
        ++i;
        if (is_drawable(segment.from) && is_drawable(segment.to)) joiner.stroke(segment);
      }
    }
  }
  joiner.flush();
}

}  // namespace

void ink_block(const Drawing& drawing, const BlockToDraw& block, StripLocator& locator,
               const Canvas& canvas, bool is_alone, const Checkpoint& checkpoint) {
  if (is_alone) return ink_parts<OwnWords>(drawing, block, locator, canvas, checkpoint);
  ink_parts<SharedWords>(drawing, block, locator, canvas, checkpoint);
}

}  // namespace spt::burn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spt::burn {

HWY_EXPORT(ink_block);

void draw_in_ink(const Drawing& drawing, const BlockToDraw& block, StripLocator& locator,
                 const Canvas& canvas, bool is_alone, const Checkpoint& checkpoint) {
  HWY_DYNAMIC_DISPATCH(ink_block)(drawing, block, locator, canvas, is_alone, checkpoint);
}

}  // namespace spt::burn
#endif
