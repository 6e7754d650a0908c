#include "core/burn/plain_lines.h"

#include <bit>
#include <utility>

#include "core/burn/centre_rule.h"

namespace spt::burn {
namespace {

constexpr std::size_t kStripWords = format::kStripPoints / 64;

void cover_between(const Segment& segment, HostTarget& target) {
  target.spend(steps_of(segment));
  walk_centre<false>(segment, Ends::neither, target.canvas().window, {},
                     [&](int column, int row, double) { target.cover(column, row); });
}

std::uint64_t draw_exactly(const Drawing& drawing, const BlockToDraw& block, StripLocator& locator,
                           HostTarget& target) {
  const Window window = target.canvas().window;
  const auto cover_vertex = [&](const Vertex& v) {
    if (v.x >= window.left && v.x < window.right && v.y >= window.top && v.y < window.bottom)
      target.cover(static_cast<int>(v.x), static_cast<int>(v.y));
  };
  std::uint64_t failed = 0;
  Vertex carried = {kNaN, kNaN, 0};
  for (std::uint32_t strip = 0; strip < block.points.strip_count(); ++strip) {
    const std::uint32_t count = block.points.strip_size(strip);
    format::Strip& at = locator.on_map(block, strip);
    StripMask moved;
    failed += to_pixel_space(drawing.grid.to_pixel, count, at, moved);
    const auto starts = block.start_bits.subspan(strip * kStripWords);

    std::uint64_t carry = 1;
    for (std::uint32_t word = 0; word < divide_up(count, 64U); ++word) {
      // A segment inside one pixel adds nothing if the segment before it was drawn. That is in
      // doubt after the start of a line, and after a move, which may be from an undrawable vertex.
      const std::uint64_t breaks = starts[word] | moved.words[word];
      std::uint64_t todo =
          (moved.words[word] | breaks << 1 | std::exchange(carry, breaks >> 63)) & ~starts[word];
      for (; todo != 0; todo &= todo - 1) {
        const std::uint32_t i = 64 * word + static_cast<std::uint32_t>(std::countr_zero(todo));
        if (i >= count) break;
        const Segment segment = {{at.x[i], at.y[i], 0},
                                 i > 0 ? Vertex{at.x[i - 1], at.y[i - 1], 0} : carried};
        if (!moved.test(i)) {
          cover_vertex(segment.from);
        } else if (is_drawable(segment.from) && is_drawable(segment.to)) {
          cover_vertex(segment.from);
          cover_vertex(segment.to);
          if (may_have_inner_pixels(segment)) cover_between(segment, target);
        }
      }
    }
    carried = {at.x[count - 1], at.y[count - 1], 0};
  }
  return failed;
}

// Returns false if the locator gives up. Covering a pixel again does no harm.
bool draw_by_estimate(const Drawing& drawing, const BlockToDraw& block, StripLocator& locator,
                      HostTarget& target) {
  const Window window = target.canvas().window;
  const std::uint32_t total = block.points.count;
  // Whatever lies beyond the last point counts as a start.
  const auto starts_at = [&](std::size_t word) {
    if (64 * word >= total) return ~std::uint64_t{0};
    const std::size_t left = total - 64 * word;
    return block.start_bits[word] | (left < 64 ? ~std::uint64_t{0} << left : 0);
  };
  std::uint64_t last_was_alone = 1;
  for (std::uint32_t strip = 0; strip < block.points.strip_count(); ++strip) {
    if (!locator.find_pixels(block, drawing.grid.to_pixel, window, strip)) return false;
    for (std::size_t word = 0; word < divide_up(block.points.strip_size(strip), 64U); ++word) {
      const std::int32_t* columns = locator.pixels.columns() + 64 * word;
      const std::int32_t* rows = locator.pixels.rows() + 64 * word;
      const std::uint64_t starts = starts_at(strip * kStripWords + word);
      // A vertex is burned unless it is a line by itself.
      const std::uint64_t alone =
          starts & (starts >> 1 | starts_at(strip * kStripWords + word + 1) << 63);
      const std::uint64_t after_alone = alone << 1 | std::exchange(last_was_alone, alone >> 63);
      for (auto todo = (locator.moved.words[word] | after_alone) & ~alone; todo != 0;
           todo &= todo - 1) {
        const int i = std::countr_zero(todo);
        if (window.holds(columns[i], rows[i])) target.cover(columns[i], rows[i]);
      }
      for (auto todo = locator.leapt.words[word] & ~starts; todo != 0; todo &= todo - 1) {
        const int i = std::countr_zero(todo);
        cover_between({middle_of(columns[i], rows[i]), middle_of(columns[i - 1], rows[i - 1])},
                      target);
      }
    }
  }
  return true;
}

}  // namespace

std::uint64_t draw_plain_lines(const Drawing& drawing, const BlockToDraw& block,
                               StripLocator& locator, HostTarget& target) {
  if (block.estimate != nullptr && draw_by_estimate(drawing, block, locator, target)) return 0;
  return draw_exactly(drawing, block, locator, target);
}

}  // namespace spt::burn
