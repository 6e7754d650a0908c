// From ink to colours. The curve depends only on the scale and on the data as a whole, so windows
// have no seams.
#pragma once

#include <array>

#include "core/burn/drawn_tile.h"
#include "lib/map/map_data.h"
#include "lib/map/pixmap.h"

namespace spt {

/// How crowded a map is at one scale, and what follows from that.
class Shading {
 public:
  /// `inks` are those of a sample's pixels that have any, and 1 is that of a single line. `filled`
  /// is their share of the sample.
  Shading(std::vector<float> inks, double filled);

  /// Both are from 0 to 1. The rank of a pixel's ink makes it opaque, and the most ink makes it
  /// glow.
  struct Shade {
    float rank;
    float glow;
  };
  Shade at(float ink) const;

  /// In pixels, for a style that gives none.
  float line_width() const { return line_width_; }
  float point_size() const { return point_size_; }

 private:
  static constexpr std::size_t kStepsOfAnOctave = 4;
  static constexpr std::size_t kSteps = 32 * kStepsOfAnOctave;

  std::array<Shade, kSteps + 1> table_{};
  float line_width_;
  float point_size_;
};

/// Appends the ink of a canvas's pixels that have any.
void collect_inks(const burn::Canvas& canvas, std::vector<float>& inks);

/// A fill is drawn this much finer along each side, for smooth edges.
inline constexpr int kFillSamples = 3;

/// The background, then the fills, and then the ink. Either tile may have nothing. `colour` is that
/// of an ink canvas that holds none.
Pixmap compose(const MapData& data, const Shading& shading, const Window& window,
               const burn::DrawnTile& fills, const burn::DrawnTile& inks, Colour colour,
               unsigned threads);

}  // namespace spt
