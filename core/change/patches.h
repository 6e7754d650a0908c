// One bit for each pixel of an image, from which small patches can be removed.
#pragma once

#include <cstdint>
#include <vector>

#include "core/common/progress.h"

namespace spt::change {

class Patches {
 public:
  Patches(int width, int height);
  /// With the working space of remove_smaller_than().
  static double bytes_needed(int width, int height) { return (width + 64.0) * height / 4; }

  /// Any number of threads may set pixels at once.
  void set(int x, int y) { __atomic_fetch_or(&bits_[word_of(x, y)], bit_of(x), __ATOMIC_RELAXED); }
  bool has(int x, int y) const { return (bits_[word_of(x, y)] & bit_of(x)) != 0; }

  /// A patch's pixels are joined by their sides or their corners.
  void remove_smaller_than(std::size_t pixels, const Progress& progress);

 private:
  std::size_t word_of(int x, int y) const { return y * words_of_a_row_ + x / 64; }
  static std::uint64_t bit_of(int x) { return std::uint64_t{1} << x % 64; }

  int width_;
  int height_;
  std::size_t words_of_a_row_;
  std::vector<std::uint64_t> bits_;
};

}  // namespace spt::change
