// Colours, and ramps of them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spt {

/// sRGB, each part from 0 to 255.
struct Colour {
  float red = 0;
  float green = 0;
  float blue = 0;

  /// Reads #rgb, #rrggbb or a plain name such as orange. Throws a UsageError that names `flag`.
  static Colour parse(const std::string& text, std::string_view flag);
  /// From and to 0xRRGGBB. The top byte is ignored, and set to 0xFF.
  static Colour of(std::uint32_t bits) {
    return {static_cast<float>(bits >> 16 & 0xFF), static_cast<float>(bits >> 8 & 0xFF),
            static_cast<float>(bits & 0xFF)};
  }
  std::uint32_t bits() const;
  std::string as_hex() const;

  bool is_dark() const { return 0.3F * red + 0.6F * green + 0.1F * blue < 128; }
  Colour towards(const Colour& other, float share) const {
    return {red + share * (other.red - red), green + share * (other.green - green),
            blue + share * (other.blue - blue)};
  }
};

/// Two or more evenly spaced colours.
struct Ramp {
  std::vector<Colour> stops;

  /// Reads a name, or colours with commas between. "_r" after a name reverses it.
  static Ramp parse(const std::string& text);
  /// `place` is kept within 0 to 1.
  Colour at(double place) const;
};

/// The colour for the class that is number `rank` by frequency, from 0.
Colour class_colour(std::size_t rank, bool on_dark);

}  // namespace spt
