#include "core/burn/strip_locator.h"

#include <bit>

#include "core/burn/segment.h"

namespace spt::burn {

format::Strip& StripLocator::on_map(const BlockToDraw& block, std::uint32_t strip) {
  format::decode_strip(block.points, strip, strip_);
  if (block.to_map != nullptr) (*block.to_map)(strip_.x, strip_.y, block.points.strip_size(strip));
  return strip_;
}

bool StripLocator::find_pixels(const BlockToDraw& block, const Affine& to_pixel,
                               const Window& window, std::uint32_t strip) {
  pixels.columns()[-1] = pixels.columns()[format::kStripPoints - 1];
  pixels.rows()[-1] = pixels.rows()[format::kStripPoints - 1];
  StripMask doubtful{};
  bool has_doubts = estimate_strip(*block.estimate, block.points, strip, pixels, doubtful);
  const std::uint32_t count = block.points.strip_size(strip);
  constexpr std::size_t kWords = format::kStripPoints / 64;
  StripMask near{};
  if (block.reaches_outside) {
    find_near(pixels, count, window, near);
    has_doubts = false;
    // A vertex matters to the segments before and after it, and the last one's next is unknown.
    for (std::size_t word = 0; word < kWords; ++word) {
      const std::uint64_t following = word + 1 < kWords ? near.words[word + 1] : 1;
      doubtful.words[word] &= near.words[word] | near.words[word] >> 1 | following << 63;
      has_doubts = has_doubts || doubtful.words[word] != 0;
    }
  }
  if (has_doubts && !settle_doubts(block, to_pixel, strip, doubtful)) return false;
  compare_pixels(pixels, count, moved, leapt);
  for (std::size_t word = 0; block.reaches_outside && word < kWords; ++word) {
    moved.words[word] &= near.words[word];
    leapt.words[word] &= near.words[word];
  }
  return true;
}

bool StripLocator::settle_doubts(const BlockToDraw& block, const Affine& to_pixel,
                                 std::uint32_t strip, const StripMask& doubtful) {
  format::decode_strip(block.points, strip, strip_);
  std::array<std::uint16_t, format::kStripPoints>
      places;  // NOLINT(*-member-init): filled as needed.
  std::size_t count = 0;
  for (std::size_t word = 0; word < std::size(doubtful.words); ++word) {
    for (std::uint64_t left = doubtful.words[word]; left != 0; left &= left - 1, ++count) {
      const std::size_t i = places[count] = 64 * word + std::countr_zero(left);
      strip_.x[count] = strip_.x[i];
      strip_.y[count] = strip_.y[i];
    }
  }
  if (block.to_map != nullptr) (*block.to_map)(strip_.x, strip_.y, count);
  for (std::size_t i = 0; i < count; ++i) {
    const Point at = to_pixel({strip_.x[i], strip_.y[i]});
    if (!(std::abs(at.x) + std::abs(at.y) < kMostEstimatedPixel)) return false;
    pixels.columns()[places[i]] = static_cast<std::int32_t>(floor_to_integer(at.x));
    pixels.rows()[places[i]] = static_cast<std::int32_t>(floor_to_integer(at.y));
  }
  return true;
}

}  // namespace spt::burn
