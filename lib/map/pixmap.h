// Finished pixels.
#pragma once

#include "core/common/window.h"
#include "lib/map/colour.h"

namespace spt {

struct Paint {
  Colour colour;
  float opacity = 0;

  Paint over(const Paint& below) const {
    if (opacity == 0) return below;
    const float both = opacity + below.opacity * (1 - opacity);
    return {below.colour.towards(colour, opacity / both), both};
  }
};

/// Red, green, blue and alpha, band after band. The colours are not multiplied by alpha.
class Pixmap {
 public:
  static constexpr int kBands = 4;

  Pixmap(const Window& window, const Paint& paint)
      : window_(window), bytes_(kBands * window.area()) {
    set(window.left, window.top, paint);
    for (int number = 0; number < kBands; ++number)
      std::fill_n(band(number), window.area(), *band(number));
  }

  const Window& window() const { return window_; }
  /// From 0.
  std::uint8_t* band(int number) { return &bytes_[number * window_.area()]; }
  std::size_t index(int column, int row) const {
    return static_cast<std::size_t>(row - window_.top) * window_.width() + (column - window_.left);
  }

  Paint at(int column, int row) const {
    const auto part = [&](int number) {
      return static_cast<float>(bytes_[number * window_.area() + index(column, row)]);
    };
    return {{part(0), part(1), part(2)}, part(3) / 255};
  }
  void set(int column, int row, const Paint& paint) {
    std::size_t place = index(column, row);
    for (const float part :
         {paint.colour.red, paint.colour.green, paint.colour.blue, paint.opacity * 255}) {
      // NOLINTNEXTLINE(*-incorrect-roundings): never negative.
      bytes_[place] = static_cast<std::uint8_t>(part + 0.5F);
      place += window_.area();
    }
  }

 private:
  Window window_;
  std::vector<std::uint8_t> bytes_;
};

}  // namespace spt
