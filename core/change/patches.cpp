#include "core/change/patches.h"

#include <bit>

#include "core/common/portable.h"

namespace spt::change {

Patches::Patches(int width, int height)
    : width_(width),
      height_(height),
      words_of_a_row_(divide_up(width, 64)),
      bits_(words_of_a_row_ * height) {}

// Each search takes its pixels out of this set, and ends once its patch is known to be large
// enough. So no pixel is visited twice.
void Patches::remove_smaller_than(std::size_t pixels, const Progress& progress) {
  Patches kept(width_, height_);
  std::vector<std::pair<int, int>> patch;
  const auto take = [&](int x, int y) {
    bits_[word_of(x, y)] &= ~bit_of(x);
    patch.emplace_back(x, y);
  };
  const auto is_large = [&] {
    for (std::size_t next = 0; next < patch.size() && patch.size() < pixels; ++next) {
      const auto [column, row] = patch[next];
      for (int y = greater(row - 1, 0); y <= lesser(row + 1, height_ - 1); ++y) {
        for (int x = greater(column - 1, 0); x <= lesser(column + 1, width_ - 1); ++x) {
          if (kept.has(x, y)) return true;
          if (has(x, y)) take(x, y);
        }
      }
    }
    return patch.size() >= pixels;
  };
  for (std::size_t word = 0; word < bits_.size(); ++word) {
    if (word % words_of_a_row_ == 0) progress(fraction(word, bits_.size()));
    while (bits_[word] != 0) {
      patch.clear();
      take(static_cast<int>(word % words_of_a_row_ * 64) + std::countr_zero(bits_[word]),
           static_cast<int>(word / words_of_a_row_));
      if (!is_large()) continue;
      for (const auto& [x, y] : patch) kept.bits_[word_of(x, y)] |= bit_of(x);
    }
  }
  bits_ = std::move(kept.bits_);
}

}  // namespace spt::change
