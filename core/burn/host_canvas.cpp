#include "core/burn/host_canvas.h"

#include <algorithm>

namespace spt::burn {

bool any_set(const std::uint8_t* flags, std::size_t count) {
  std::uint8_t all = 0;
  for (std::size_t i = 0; i < count; ++i) all |= flags[i];
  return all != 0;
}

void merge_words(const PixelLayout& layout, std::uint64_t* ours, const std::uint64_t* theirs) {
  if (layout.merge == Merge::largest) return OwnWords::raise_pair(ours, theirs[0], theirs[1]);
  for (int word = 0; word < layout.words; ++word) {
    if (layout.merge == Merge::ink ? word == 0 : layout.merge != Merge::sum) {
      ours[word] = std::max(ours[word], theirs[word]);
    } else if (layout.has_specials && word == layout.limbs) {
      ours[word] |= theirs[word];
    } else {
      ours[word] += theirs[word];
    }
  }
}

CanvasMemory::CanvasMemory(const PixelLayout& layout, int bands, std::size_t pixels_per_band)
    : layout_(layout),
      bands_(bands),
      reached_(host_array<std::uint8_t>(pixels_per_band * bands)),
      words_(host_array<std::uint64_t>(pixels_per_band * bands * layout.words)) {}

Canvas CanvasMemory::canvas(const Window& window) const {
  return {window, bands_, layout_, reached_.get(), words_.get()};
}

void merge_pixels(const Canvas& canvas, std::size_t first, std::span<const std::uint64_t> reached,
                  const std::uint64_t* words) {
  const PixelLayout layout = canvas.layout;
  std::uint8_t* __restrict flags = canvas.reached + first;
  for (std::size_t group = 0; group < reached.size(); ++group) {
    for (std::uint64_t left = reached[group]; left != 0; left &= left - 1) {
      const std::size_t i = 64 * group + static_cast<std::size_t>(__builtin_ctzll(left));
      flags[i] = 1;
      if (layout.words > 0)
        merge_words(layout, canvas.words_at(first + i),
                    words + i * static_cast<std::size_t>(layout.words));
    }
  }
}

void erase(const Canvas& canvas, const Window& part) {
  const auto width = static_cast<std::size_t>(part.width());
  for (int band = 0; band < canvas.bands; ++band) {
    for (int row = part.top; row < part.bottom; ++row) {
      const std::size_t first = canvas.index(part.left, row, band);
      if (!any_set(canvas.reached + first, width)) continue;
      std::fill_n(canvas.reached + first, width, 0);
      std::fill(canvas.words_at(first), canvas.words_at(first + width), 0);
    }
  }
}

}  // namespace spt::burn
