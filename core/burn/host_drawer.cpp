#include "core/burn/host_drawer.h"

#include <algorithm>
#include <utility>

#include "core/burn/host_inker.h"
#include "core/burn/host_marks.h"
#include "core/burn/host_measurer.h"
#include "core/burn/plain_lines.h"
#include "core/burn/polygon_rule.h"
#include "core/burn/wide_lines.h"

namespace spt::burn {
namespace {

using format::kStripPoints;

using HostPen = Pen<HostAccumulator, HostMarks>;

// Whether the lines or rings through these pixel positions leave `window` alone. A block may reach
// many tiles, and most of its features only one.
bool paths_miss(std::span<const Point> points, const Window& window, int reach) {
  // Within these coordinates, rounding moves a crossing by far less than the one pixel added below.
  constexpr Range kWellRounded = {-0x1p30, 0x1p30};
  Box box;
  for (const Point& point : points) box.add(point);
  return Box{kWellRounded, kWellRounded}.holds(box) && !box.meets(window.box().padded(reach + 1));
}

class PartDrawer final : public HostDrawer {
 public:
  explicit PartDrawer(const Tuning& tuning) : most_marks_(tuning.marks), measurer_(tuning) {}

  std::uint64_t draw(const Drawing& drawing, const BlockToDraw& block,
                     HostTarget& target) override {
    if (block.parts.count == 0) return draw_plain_lines(drawing, block, locator_, target);
    if (drawing.rule == LineRule::ink) {
      draw_in_ink(drawing, block, locator_, target.canvas(), target.is_alone(),
                  [&] { target.spend(1 << 14); });
      return 0;
    }
    if (drawing.measure != Measure::none) return measurer_.draw(drawing, block, locator_, target);
    const bool is_wide = drawing.rule == LineRule::wide;
    if (is_wide && block.estimate != nullptr && draw_wide_lines(drawing, block, target)) return 0;
    target_ = &target;
    pixels_.resize(block.points.count);
    moved_.resize(block.points.strip_count());
    const bool is_estimated =
        !is_wide && block.estimate != nullptr && locate_by_estimate(drawing, block);
    const bool any_failed = !is_estimated && locate_exactly(drawing, block) > 0;
    parts_.resize(block.parts.count);
    for (std::uint32_t part = 0; part < block.parts.count; ++part) parts_[part] = block.parts[part];
    reversed_.assign(parts_.size(), 0);
    const Rings rings = {parts_.data(), map_points_.data(),
                         block.z.empty() ? nullptr : block.z.data(), reversed_.data()};
    const Window& window = target.canvas().window;
    std::uint64_t failed = 0;
    for (std::uint32_t unit = 0, end = 0; unit < parts_.size(); unit = end) {
      for (++end; end < parts_.size() && parts_[end].unit == unit;) ++end;
      if (parts_[unit].drawn_as == DrawnAs::skipped) continue;
      const auto points =
          std::span(pixels_).subspan(parts_[unit].first_point, points_of_unit(unit, end));
      const auto lost =
          any_failed ? std::ranges::count_if(points, [](Point p) { return !is_finite(p); }) : 0;
      failed += static_cast<std::uint64_t>(lost);
      const bool is_ring = parts_[unit].is_ring();
      if (lost == 0 && (is_ring || block.reaches_outside) &&
          paths_miss(points, window, drawing.reach))
        continue;
      draw_unit(drawing, rings, unit, end, lost == 0);
    }
    return failed;
  }

 private:
  // The centre rule cannot tell a vertex from the middle of its pixel.
  bool locate_by_estimate(const Drawing& drawing, const BlockToDraw& block) {
    for (std::uint32_t strip = 0; strip < block.points.strip_count(); ++strip) {
      if (!locator_.find_pixels(block, drawing.grid.to_pixel, target_->canvas().window, strip))
        return false;
      moved_[strip] = locator_.moved;
      Point* out = &pixels_[std::size_t{strip} * kStripPoints];
      for (std::uint32_t i = 0, count = block.points.strip_size(strip); i < count; ++i) {
        const Vertex middle = middle_of(locator_.pixels.columns()[i], locator_.pixels.rows()[i]);
        out[i] = {middle.x, middle.y};
      }
    }
    return true;
  }

  // Returns how many points cannot be drawn.
  std::uint64_t locate_exactly(const Drawing& drawing, const BlockToDraw& block) {
    if (block.has_rings) map_points_.resize(block.points.count);
    std::uint64_t failed = 0;
    for (std::uint32_t strip = 0; strip < block.points.strip_count(); ++strip) {
      const std::uint32_t count = block.points.strip_size(strip);
      format::Strip& at = locator_.on_map(block, strip);
      const std::size_t base = std::size_t{strip} * kStripPoints;
      for (std::uint32_t i = 0; block.has_rings && i < count; ++i)
        map_points_[base + i] = {at.x[i], at.y[i]};
      failed += to_pixel_space(drawing.grid.to_pixel, count, at, moved_[strip]);
      for (std::uint32_t i = 0; i < count; ++i) pixels_[base + i] = {at.x[i], at.y[i]};
    }
    return failed;
  }

  std::uint32_t points_of_unit(std::uint32_t unit, std::uint32_t end) const {
    return parts_[end - 1].first_point + parts_[end - 1].point_count - parts_[unit].first_point;
  }

  void draw_unit(const Drawing& drawing, const Rings& rings, std::uint32_t unit, std::uint32_t end,
                 bool all_drawable) {
    const Part& leader = rings.parts[unit];
    const Canvas& canvas = target_->canvas();
    const HostAccumulator accumulator = {{drawing, canvas}, *target_};
    // A point is a unit by itself, and cannot reach a pixel twice.
    if (leader.drawn_as == DrawnAs::point && drawing.rule != LineRule::wide) {
      const Point at = pixels_[leader.first_point];
      if (lies_in({at.x, at.y, 0}, canvas.window))
        accumulator.add(leader, {static_cast<int>(at.x), static_cast<int>(at.y), leader.rank,
                                 rings.z != nullptr ? rings.z[leader.first_point] : 0});
      return;
    }
    if (!leader.is_ring() && !accumulator.counts_once()) {
      const HostPen pen = {drawing, accumulator, canvas.window, marks_};
      for (std::uint32_t part = unit; part < end; ++part) draw_line(pen, rings, part, all_drawable);
      return;
    }
    const std::size_t points = points_of_unit(unit, end);
    in_fitting_windows(canvas.window, [&](const Window& window) {
      const MarkLayout layout(drawing.grid, window, parts_.size());
      if (!layout.fits()) return false;
      marks_.restart(layout, mark_capacity(points, most_marks_), drawing.values_from_z);
      const HostPen pen = {drawing, accumulator, window, marks_};
      for (std::uint32_t part = unit; part < end; ++part) {
        const Part& own = rings.parts[part];
        if (own.is_ring()) {
          if (all_drawable) draw_ring(pen, rings, part);
        } else if (own.drawn_as == DrawnAs::point) {
          pen.draw_point(own, vertex_at(rings, own.first_point));
        } else {
          draw_line(pen, rings, part, all_drawable);
        }
      }
      marks_.settle_strokes([&](const HostMarks::Stroke& stroke) {
        target_->spend(stroke.end - stroke.first);
        accumulator.add_until(stroke.end, leader, {stroke.first, stroke.row, leader.rank});
      });
      if (marks_.overflowed()) return false;
      const SortedMarks sorted = marks_.sort();
      paint({drawing, accumulator, window, rings, sorted}, unit);
      return true;
    });
  }

  void paint(const MarkPainter<HostAccumulator>& painter, std::uint32_t unit) const {
    const Part& leader = painter.rings.parts[unit];
    for (std::uint32_t index = 0; index < painter.sorted.count; ++index) {
      const Span span = painter.visit(index);
      if (span.first >= span.end) continue;
      target_->spend(span.end - span.first);
      if (painter.may_have_gaps(span)) {
        painter.paint(span);
        continue;
      }
      const int row = painter.sorted.layout.row(painter.sorted.marks[index]);
      painter.accumulator.add_until(span.end, leader,
                                    {span.first, row, leader.rank, painter.rings.z_of_unit(unit)});
    }
  }

  void orient(const Rings& rings, std::uint32_t index) {
    const Part& part = rings.parts[index];
    const Point* ring = rings.points + part.first_point;
    LowestVertex lowest;
    for (std::uint32_t i = 0; i + 1 < part.point_count; ++i) lowest.add({ring[i], i, false});
    reversed_[index] = is_traversed_backwards(part, ring, lowest) ? 1 : 0;
  }

  // Most edges of a detailed ring stay between the centre lines of two rows, and leave no mark. The
  // others cross a row alike in either direction, so the ring is oriented only when that matters.
  void draw_ring(const HostPen& pen, const Rings& rings, std::uint32_t index) {
    const Part& part = rings.parts[index];
    const bool outlines = pen.drawing.rule != LineRule::centre;
    bool is_oriented = outlines || rings.z != nullptr || part.is_one_of_many();
    if (is_oriented) orient(rings, index);
    const std::uint32_t end = part.first_point + part.point_count;
    Range between;  // The centre lines around the vertex before, if it is on neither.
    for (std::uint32_t i = part.first_point; i < end; ++i) {
      const Point to = pixels_[i];
      if (to.y > between.min && to.y < between.max) continue;
      const Point from = pixels_[i > part.first_point ? i - 1 : end - 1];
      if (from.y == to.y && !std::exchange(is_oriented, true)) orient(rings, index);
      draw_edge(pen, rings, index, i);
      if (marks_.overflowed()) return;
      target_->spend(steps_of({{from.x, from.y, 0}, {to.x, to.y, 0}}) + pen.drawing.reach);
      const double above = std::floor(to.y - 0.5) + 0.5;
      between = !outlines && above < to.y && to.y < above + 1 ? Range{above, above + 1} : Range();
    }
  }

  Vertex vertex_at(const Rings& rings, std::uint32_t i) const {
    return {pixels_[i].x, pixels_[i].y, rings.z != nullptr ? rings.z[i] : 0};
  }

  void draw_line(const HostPen& pen, const Rings& rings, std::uint32_t index,
                 bool all_drawable) const {
    const Part& part = rings.parts[index];
    const bool needs_a_move = pen.drawing.rule == LineRule::centre && all_drawable;
    bool previous_drawn = false;
    for (std::uint32_t i = part.first_point + 1; i < part.first_point + part.point_count; ++i) {
      if (needs_a_move && previous_drawn && !moved_[i / kStripPoints].test(i % kStripPoints))
        continue;
      const Segment segment = {vertex_at(rings, i), vertex_at(rings, i - 1)};
      const bool drawable = all_drawable || (is_drawable(segment.from) && is_drawable(segment.to));
      target_->spend(steps_of(segment) + pen.drawing.reach);
      if (drawable) pen.draw_segment(part, i, segment, !previous_drawn);
      previous_drawn = drawable;
    }
  }

  std::size_t most_marks_;
  HostMeasurer measurer_;
  HostTarget* target_ = nullptr;
  StripLocator locator_;
  std::vector<Part> parts_;
  std::vector<Point> pixels_;
  std::vector<StripMask> moved_;
  std::vector<Point> map_points_;
  std::vector<std::uint8_t> reversed_;
  HostMarks marks_;
};

}  // namespace

std::unique_ptr<HostDrawer> make_host_drawer(const Tuning& tuning) {
  return std::make_unique<PartDrawer>(tuning);
}

}  // namespace spt::burn
