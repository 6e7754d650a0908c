// The part of the globe on which a projection is finite and continuous. It is found by sampling, so
// it needs to know nothing of the projection: a quadtree closes in on horizons, on poles that lie
// at infinity, and on interruptions, and hides a thin margin along them.
#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "core/project/transformer.h"
#include "core/source/path.h"

namespace spt::source {

/// Any thread may ask, with its own transformer from longitude and latitude to the map. Cells are
/// sampled when they are first met, and no answer depends on the order of the questions.
class Domain {
 public:
  struct Cover {
    bool any_shown = false;
    bool any_hidden = false;
  };

  /// `globe` is one turn of longitudes, from pole to pole. Paths must lie inside it.
  explicit Domain(const Box& globe) : root_{globe} {}

  Cover cover_of(const Box& box, const project::Transformer& to_map) const;

  // These append the pieces that are shown, and return whether anything was hidden.
  bool clip_line(const Path& line, const project::Transformer& to_map,
                 std::vector<Path>& pieces) const;
  /// The pieces are closed, and are to be filled together by the even-odd rule.
  bool clip_ring(const Path& ring, const project::Transformer& to_map,
                 std::vector<Path>& pieces) const;

 private:
  enum class State { mixed, shown, hidden };
  struct Cell {
    Box box;
    int depth = 0;
    State state = State::mixed;
    double image_size = kInfinity;  ///< In map units.
    mutable std::once_flag divided{};
    /// South-west, south-east, north-west, north-east.
    mutable std::unique_ptr<std::array<Cell, 4>> quarters{};
  };
  class Outline;

  const std::array<Cell, 4>& quarters_of(const Cell& cell,
                                         const project::Transformer& to_map) const;
  void classify(Cell& cell, const Cell& parent, const project::Transformer& to_map) const;
  void add_cover(const Cell& cell, const Box& box, const project::Transformer& to_map,
                 Cover& cover) const;
  void find_hidden(const Cell& cell, Point a, Point b, const project::Transformer& to_map,
                   std::vector<Range>& stretches) const;
  bool add_shown(const Cell& cell, const Path& ring, const project::Transformer& to_map,
                 Outline& outline) const;

  Cell root_;
};

}  // namespace spt::source
