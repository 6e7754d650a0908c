// A map tears the globe: it ends at a meridian, a pole or a horizon. Projecting only the vertices
// of a part that meets a tear would draw it across the map. Such a part is cut instead, in
// longitude and latitude, and its pieces are projected with enough vertices to follow their curves.
#pragma once

#include "core/format/features.h"
#include "core/source/dateline.h"
#include "core/source/domain.h"

namespace spt::source {

/// Where one map is torn, for the layers of one CRS. "Degrees" stands for any angular unit.
struct Tears {
  /// Where the longitudes and latitudes are.
  enum class Degrees { in_layer, on_map, in_between };

  Degrees degrees = Degrees::in_layer;
  project::Transformation to_degrees{};  ///< These two serve `in_between`.
  project::Transformation from_degrees{};

  /// From the map back to degrees. Its kind is `none` if the projection has no inverse.
  project::Transformation from_map{};

  LongitudeSpan span;
  /// A part within these longitudes does not meet the span's edge.
  Range intact = {-kInfinity, kInfinity};
  std::shared_ptr<const Domain> domain{};  ///< Null if the degrees are on the map.

  /// Beyond these latitudes lies a pole that the map stretches into a line or an arc. A long
  /// segment there stands for the pole, and its chord could cross the whole map.
  Range clear_of_poles = {-kInfinity, kInfinity};

  double layer_turn = 0;  ///< A whole turn of the layer's x, or 0 if that is no longitude.
  /// A longer segment is divided before it is taken to degrees, so that its way round is known.
  double longest_segment = kInfinity;
  double map_centimetre = 0;
  /// Nothing is cut, as in gdal_rasterize. What should have been is only counted.
  bool only_counts = false;
};

/// For one thread.
class Cutter {
 public:
  /// `layer_to_map` is the layer's own transformer. `tears` outlives this.
  Cutter(const Tears& tears, const project::Transformer& layer_to_map);

  /// Nothing if no part inside `box`, in the layer's CRS, is cut or jumps. Otherwise a box on the
  /// map that holds them all afterwards. It is empty if they are all hidden.
  std::optional<Box> reach_of(const Box& box) const;

  /// Takes a block's points from the layer's CRS to degrees.
  void take_to_degrees(std::span<Point> points) const;

  /// Whether a segment is shorter across the antimeridian, but goes the long way.
  bool jumps(Point from, Point to) const;

  /// Nothing if a part is to stay whole, and otherwise its pieces on the map. `stored` is the part
  /// in the layer's CRS, and `degrees` the same in those. `z` may be empty.
  std::optional<std::vector<Path>> cut(format::PartKind kind, std::span<const Point> stored,
                                       std::span<const Point> degrees, std::span<const double> z);

 private:
  /// A path as it runs when each jump goes the way that the span says.
  struct Course {
    Box box;
    bool is_finite = true;
    bool takes_short_way = false;
    bool rounds_pole = false;
    bool skirts_pole = false;     ///< A long segment runs beside a stretched pole.
    bool has_whole_turn = false;  ///< A segment circles the globe, and its ends are one point.
  };

  void read_path(std::span<const Point> stored, std::span<const Point> degrees,
                 std::span<const double> z);
  Course course_of_path() const;
  bool is_on_globe(const Box& box) const;
  bool meets_edge(const Range& longitudes) const;
  Domain::Cover cover_of(const Box& box) const;
  std::vector<Path> wrap_path(bool is_ring) const;
  Vertex on_map(Vertex vertex) const;
  Path curve_on_map(const Path& path, bool is_ring) const;
  void add_curve(const Vertex& from, const Vertex& to, const Vertex& to_on_map, int depth,
                 Path& out) const;

  const Tears& tears_;
  project::Transformer to_degrees_;  ///< Empty if the layer has them.
  project::Transformer to_map_;      ///< From degrees. Empty if the map has them.
  project::Transformer to_sample_;   ///< The same for the domain, which must not believe a fold.
  Path path_;                        ///< The present part, in degrees.
};

}  // namespace spt::source
