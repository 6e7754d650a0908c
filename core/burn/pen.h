// Draws points and line segments by whichever rule a burn uses. Both backends draw through this.
#pragma once

#include "core/burn/length_rule.h"
#include "core/burn/marks.h"
#include "core/burn/touched_rule.h"
#include "core/burn/wide_rule.h"

namespace spt::burn {

/// GDAL visits parts in stored order, and the segments of each from the last to the first.
/// `point` is the index of the segment's later vertex.
SPT_PORTABLE std::uint64_t rank_of_segment(const Part& part, std::uint32_t point) {
  return part.rank + (part.first_point + part.point_count - 1 - point);
}

/// accumulator.h says what an `Accumulator` is. `Marks` has add(unit, row, kind, column, visit),
/// and add_stroke(unit, row, first, end), which stands for a mark at each end of a stretch.
template <typename Accumulator, typename Marks>
struct Pen {
  const Drawing& drawing;
  Accumulator accumulator;
  const Window& window;  ///< Nothing outside it is emitted.
  Marks& marks;

  /// Emits a hit, or if a feature counts once, leaves a mark from which a MarkPainter will.
  SPT_PORTABLE void put(const Part& part, const Hit& hit) const {
    if (!accumulator.counts_once()) return accumulator.add(part, hit);
    marks.add(part.unit, hit.row, MarkKind::pixel, hit.column, {hit.rank, hit.z});
  }

  SPT_PORTABLE_APART void stroke(std::uint32_t unit, const Segment& segment, Share share) const {
    walk_wide(segment, drawing, window, share,
              [&](int row, int first, int end) { marks.add_stroke(unit, row, first, end); });
  }

  SPT_PORTABLE void draw_point(const Part& part, const Vertex& at) const {
    if (drawing.rule == LineRule::wide) {
      if (is_drawable(at)) stroke(part.unit, {at, at}, {});
      return;
    }
    if (lies_in(at, window))
      put(part, {static_cast<int>(at.x), static_cast<int>(at.y), part.rank, at.z});
  }

  /// `ends_traversal` says that no drawable segment is stored just before this one.
  SPT_PORTABLE void draw_segment(const Part& part, std::uint32_t point, const Segment& segment,
                                 bool ends_traversal, Share share = {}) const {
    const std::uint64_t rank = rank_of_segment(part, point);
    const auto emit = [&](int column, int row, double z) { put(part, {column, row, rank, z}); };
    const Ends ends = ends_traversal ? Ends::both : Ends::from;
    if (drawing.rule == LineRule::length) {
      walk_length(segment, drawing.metric, window, share, [&](int column, int row, double metres) {
        accumulator.add(part, {column, row, rank, 0, metres});
      });
    } else if (drawing.rule == LineRule::wide) {
      stroke(part.unit, segment, share);
    } else if (drawing.rule == LineRule::touched) {
      const TouchedOptions options = {false, accumulator.wants_first_z()};
      if (share.index == 0) walk_touched(segment, options, drawing.grid, window, emit);
    } else if (drawing.values_from_z) {
      walk_centre<true>(segment, ends, window, share, emit);
    } else {
      walk_centre<false>(segment, ends, window, share, emit);
    }
  }
};

}  // namespace spt::burn
