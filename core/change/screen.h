// Sets aside the pixels that would take over a fit: stray values, and flat areas. They are found
// from a sample, and are still scored.
#pragma once

#include <array>
#include <vector>

#include "core/change/moments.h"
#include "core/change/pixels.h"
#include "core/common/box.h"

namespace spt::change {

/// Valid pixels, one after another, each with the bands of both images.
struct PixelSample {
  std::size_t variables = 0;
  std::vector<double> values{};

  std::size_t size() const { return values.size() / variables; }
  std::span<const double> operator[](std::size_t pixel) const {
    return std::span(values).subspan(pixel * variables, variables);
  }
};

struct Screen {
  /// For each variable, the values that are no strays. Empty if none is to be looked for.
  std::vector<Range> fences;
  /// For each image, the bands of its flat areas.
  std::array<std::vector<std::vector<double>>, 2> flats;

  /// `plain` has all valid pixels, and shows the strays that the sample has missed.
  static Screen of(const PixelSample& sample, std::size_t x_count, const Moments& plain);

  bool is_empty() const { return fences.empty() && flats[0].empty() && flats[1].empty(); }
  bool passes(std::span<const double> pixel) const;
  PixelSample passed(const PixelSample& sample) const;
  /// Makes the others among a panel's first pixels invalid, and zero.
  void apply(const PanelLayout& layout, std::size_t count, std::uint8_t* panel) const;
};

}  // namespace spt::change
