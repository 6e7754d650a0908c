// The rule for a map. A line leaves ink in proportion to its length, shared among the four nearest
// pixels. That antialiases it, and a pixel's sum is the density of lines there. A line or a point
// that is wider than a pixel also covers pixels, by their distance from it.
//
// Ink is added and cover is raised, both as integers, so the order of the work changes nothing.
#pragma once

#include "core/burn/canvas.h"
#include "core/burn/wide_rule.h"

namespace spt::burn {

/// The words of a pixel. The last three exist only on a map of several colours.
enum InkWord : int { kCoverWord, kInkWord, kRedWord, kGreenWord, kBlueWord };

inline constexpr int kSubpixelBits = 3;
inline constexpr int kSubpixels =
    1 << kSubpixelBits;                    ///< Along a side. Ink is placed to the nearest.
inline constexpr int kMassUnit = 1 << 16;  ///< For a pixel's length of line, or for a point.
inline constexpr int kFadeUnit = 16;       ///< For a line of a pixel's width or more.
/// What a pixel gets from a line through its centre.
inline constexpr double kFullInk = 1.0 * kMassUnit * kFadeUnit * kSubpixels * kSubpixels;
inline constexpr double kLongestDab = 0.5;  ///< Pixels. A longer segment is cut into several.

/// A feature's look, as the value of its parts.
struct Look {
  std::uint32_t colour;  ///< 0xFFRRGGBB.
  float width;           ///< Pixels; below zero, minus its metres; or zero for the drawing's own.
};

/// A look in one drawing.
struct Nib {
  static constexpr std::uint32_t kLineBit = 1U << 24;

  std::uint32_t colour = 0;  ///< As a Look's, and for a point without kLineBit.
  float width = 0;           ///< Pixels.

  SPT_PORTABLE static Nib of(const Inking& inking, const Part& part) {
    const auto look = bits_as<Look>(part.value);
    const float own = part.drawn_as == DrawnAs::point ? inking.point_size : inking.line_width;
    const float width = look.width == 0  ? own
                        : look.width > 0 ? look.width * inking.pixel_ratio
                                         : -look.width * inking.pixels_per_metre;
    return {part.drawn_as == DrawnAs::point ? look.colour & ~kLineBit : look.colour,
            lesser(width, inking.widest)};
  }
};

/// The nearest subpixel, counted from the centre of the window's first pixel. One that is far
/// outside is brought nearer.
SPT_PORTABLE std::int32_t subpixel_of(double pixel, int side) {
  constexpr double kFarthest = 1 << 30;
  const double whole = (pixel * kSubpixels + project::kRoundingShift) - project::kRoundingShift;
  const double from_side = whole - (side + 0.5) * kSubpixels;
  return static_cast<std::int32_t>(from_side > -kFarthest ? lesser(from_side, kFarthest)
                                                          : -kFarthest);
}

SPT_PORTABLE double length_of(Point from, Point to) {
  return sqrt((to.x - from.x) * (to.x - from.x) + (to.y - from.y) * (to.y - from.y));
}

SPT_PORTABLE std::int32_t mass_of(double pixels) {
  // NOLINTNEXTLINE(*-incorrect-roundings): never negative.
  return static_cast<std::int32_t>(pixels * kMassUnit + 0.5);
}

/// A point, or a segment of at most kLongestDab. Dabs of one nib in one subpixel may be joined.
struct Dab {
  std::int32_t x = 0;
  std::int32_t y = 0;
  std::uint32_t mass = 0;
};

/// Adds what a dab gives to each of its four pixels, row after row.
SPT_PORTABLE void share_out(const Dab& dab, std::uint64_t (&amounts)[4]) {
  const std::uint64_t right = dab.x & (kSubpixels - 1);
  const std::uint64_t below = dab.y & (kSubpixels - 1);
  const std::uint64_t upper = dab.mass * (kSubpixels - below);
  const std::uint64_t lower = dab.mass * below;
  amounts[0] += upper * (kSubpixels - right);
  amounts[1] += upper * right;
  amounts[2] += lower * (kSubpixels - right);
  amounts[3] += lower * right;
}

/// Reads a word that other threads may be raising.
SPT_PORTABLE std::uint64_t peek(const std::uint64_t* word) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile std::uint64_t*>(word);
#else
  return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

/// `Words` is SharedWords or OwnWords.
template <typename Words>
struct Inker {
  const Canvas& canvas;

  SPT_PORTABLE std::uint64_t* reach(int column, int row) const {
    const std::size_t pixel = canvas.index(column, row, 0);
    set_reached(canvas.reached + pixel);
    return canvas.words_at(pixel);
  }

  /// Adds to the four pixels from `column` and `row`, which count from the window's corner. The
  /// amounts are masses times the shares that share_out() gives.
  SPT_PORTABLE void add_ink(const Nib& nib, int column, int row,
                            const std::uint64_t (&amounts)[4]) const {
    const Window& window = canvas.window;
    const auto fade =
        static_cast<std::uint32_t>(clamped(nib.width * kFadeUnit + 0.5F, 1.0F, 1.0F * kFadeUnit));
    const auto width = static_cast<unsigned>(window.width());
    const auto height = static_cast<unsigned>(window.height());
    SPT_UNROLL
    for (int i = 0; i < 4; ++i) {
      const auto x = static_cast<unsigned>(column + i % 2);
      const auto y = static_cast<unsigned>(row + i / 2);
      if (x >= width || y >= height || amounts[i] == 0) continue;
      const std::size_t pixel = std::size_t{y} * width + x;
      set_reached(canvas.reached + pixel);
      std::uint64_t* words = canvas.words_at(pixel);
      Words::add(words + kInkWord, amounts[i] * fade);
      for (int word = kRedWord; word < canvas.layout.words; ++word)
        Words::add(words + word, amounts[i] * fade * (nib.colour >> 8 * (kBlueWord - word) & 0xFF));
    }
  }

  SPT_PORTABLE void add_ink(const Nib& nib, const Dab& dab) const {
    std::uint64_t amounts[4] = {};
    share_out(dab, amounts);
    add_ink(nib, dab.x >> kSubpixelBits, dab.y >> kSubpixelBits, amounts);
  }

  /// A pixel is covered in full up to half a pixel inside the edge, and not at all from half a
  /// pixel outside. The greater cover wins a pixel, and then the wider nib.
  SPT_PORTABLE_APART void cover(const Nib& nib, Point from, Point to, Share share) const {
    const Window& window = canvas.window;
    const double radius = (nib.width + 1.0) / 2;
    const Point end = {to.x - from.x, to.y - from.y};
    const double square = end.x * end.x + end.y * end.y;
    const double inverse = square > 1e-200 ? 1 / square : 0;
    const auto within = [](double at, int low, int high) {
      return static_cast<int>(floor_to_integer(clamped<double>(at + 0.5, low, high)));
    };
    const std::uint64_t tag = static_cast<std::uint64_t>(nib.width * 16) << 32 | nib.colour;
    const std::uint64_t full = std::uint64_t{255} << 48 | tag;
    const int bottom = within(greater(from.y, to.y) + radius, window.top, window.bottom);
    for (int row = within(lesser(from.y, to.y) - radius, window.top, window.bottom) + share.index;
         row < bottom; row += share.count) {
      const double y = row + 0.5 - from.y;
      const Reach near = square < 4
                             ? Reach{lesser(end.x, 0.0) - radius, greater(end.x, 0.0) + radius}
                             : reach_in_row({}, end, radius, y);
      const int right = within(from.x + near.right, window.left, window.right);
      for (int column = within(from.x + near.left, window.left, window.right); column < right;
           ++column) {
        if (peek(canvas.words_at(canvas.index(column, row, 0)) + kCoverWord) >= full) continue;
        const double x = column + 0.5 - from.x;
        const double t = clamped((x * end.x + y * end.y) * inverse, 0.0, 1.0);
        const double inside = radius - length_of({t * end.x, t * end.y}, {x, y});
        // NOLINTNEXTLINE(*-incorrect-roundings): never negative.
        const auto level = static_cast<std::uint64_t>(clamped(inside, 0.0, 1.0) * 255 + 0.5);
        if (level > 0) Words::raise(reach(column, row) + kCoverWord, level << 48 | tag);
      }
    }
  }

  SPT_PORTABLE void cover(const Nib& nib, const Dab& dab) const {
    if (nib.width <= 1) return;
    const Point at = {canvas.window.left + 0.5 + 1.0 * dab.x / kSubpixels,
                      canvas.window.top + 0.5 + 1.0 * dab.y / kSubpixels};
    // The top byte decides among equal widths. For points it comes from where they lie within their
    // pixels, so that a crowd shows each colour in proportion.
    const std::uint32_t place =
        (dab.x & (kSubpixels - 1)) * kSubpixels + (dab.y & (kSubpixels - 1));
    const std::uint32_t mixed = (nib.colour ^ place << 24) * 0x9E3779B1U;
    const std::uint32_t lot = (mixed ^ mixed >> 15) * 0x85EBCA6BU & 0xFF000000;
    cover((nib.colour & Nib::kLineBit) != 0 ? nib : Nib{lot | (nib.colour & 0xFFFFFF), nib.width},
          at, at, {});
  }

  /// For a segment that is longer than a dab.
  SPT_PORTABLE_APART void stroke(const Nib& nib, Segment s, Share share) const {
    const Window& window = canvas.window;
    if (misses(s, window, nib.width / 2 + 1)) return;
    keep_within(s, 0x1p40);
    const Point from = {s.from.x, s.from.y};
    const Point to = {s.to.x, s.to.y};
    if (nib.width > 1) cover(nib, from, to, share);
    const double length = length_of(from, to);
    const double count = floor(length / kLongestDab) + 1;
    const Point step = {(to.x - from.x) / count, (to.y - from.y) / count};
    double first = 0;
    double end = count;
    const auto narrow = [&](double start, double pace, int low, int high) {
      if (pace == 0) return;
      const double a = (low - 1 - start) / pace;
      const double b = (high + 1.0 - start) / pace;
      first = greater(first, lesser(a, b) - 1);
      end = lesser(end, greater(a, b) + 1);
    };
    narrow(from.x, step.x, window.left, window.right);
    narrow(from.y, step.y, window.top, window.bottom);
    const auto mass = static_cast<std::uint32_t>(mass_of(length / count));
    // NOLINTNEXTLINE(*-flp30-c, *FloatLoopCounter): whole numbers.
    for (double i = floor(first) + share.index; i < end; i += share.count) {
      add_ink(nib, {subpixel_of(from.x + (i + 0.5) * step.x, window.left),
                    subpixel_of(from.y + (i + 0.5) * step.y, window.top), mass});
    }
  }
};

}  // namespace spt::burn
