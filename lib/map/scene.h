// A map with one choice of features. It draws any window of any grid in the map's CRS.
#pragma once

#include <set>

#include "lib/map/easel.h"
#include "lib/map/shading.h"

namespace spt {

/// What a viewer leaves out, beyond -where.
struct Choice {
  std::string filter{};            ///< A layer that lacks its fields is left out.
  std::set<std::size_t> hidden{};  ///< Entries of the palette.

  auto operator<=>(const Choice&) const = default;
};

struct MapView {
  Grid grid;  ///< At most kLargestSide pixels a side.
  Window window;
  int pixel_ratio = 1;  ///< 2 for a screen whose pixels are half the usual size.

  static constexpr int kLargestSide = 1 << 29;
};

/// Any number of threads may use it at once.
class Scene {
 public:
  /// `data` and `easel` outlive it. Throws UsageError if no layer can take the filter.
  Scene(const MapData& data, Easel& easel, const Choice& choice);
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  Pixmap draw(const MapView& view, const Progress& progress);
  /// Works out now what the first view of that scale would wait for.
  void prepare(double pixel_size, const Progress& progress) { shading_at(pixel_size, progress); }

  /// Whether any view so far has had a feature in it.
  bool has_drawn() const { return has_drawn_; }
  /// Their selectors skip the features that are not shown.
  const std::vector<source::PlacedLayer>& shown_layers() const { return shown_; }

 private:
  std::shared_ptr<const Shading> shading_at(double pixel_size, const Progress& progress);
  Shading sample_shading(double pixel_size, const Progress& progress);
  burn::Drawing ink_drawing(const MapView& view, const Shading& shading, double pixel_size) const;

  const MapData& data_;
  Easel& easel_;
  std::deque<SourceLayer> filtered_;
  std::vector<source::PlacedLayer> shown_;
  std::atomic<bool> has_drawn_ = false;
  std::atomic<bool> has_warned_of_jumps_ = false;
  Pass fills_;
  Pass inks_;
  std::optional<Colour> only_colour_;
  std::vector<Point> anchors_;  ///< Vertices on the map, around which its crowding is sampled.

  struct Level {
    std::timed_mutex mutex;
    std::shared_ptr<const Shading> shading;
  };
  std::mutex levels_mutex_;
  std::map<int, Level> levels_;  ///< By half octaves of the pixel size.
};

}  // namespace spt
