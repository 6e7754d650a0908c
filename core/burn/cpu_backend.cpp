// Draws on the host canvas from all cores.
#include <algorithm>
#include <numeric>
#include <utility>

#include "core/burn/accumulator.h"
#include "core/burn/backend.h"
#include "core/burn/pixel_strip.h"
#include "core/burn/polygon_rule.h"
#include "core/common/stopwatch.h"

namespace spt::burn {
namespace {

using format::kStripPoints;

/// The marks of one unit.
class HostMarks {
 public:
  void restart(const MarkLayout& layout, std::size_t capacity, bool with_visits) {
    layout_ = layout;
    capacity_ = capacity;
    with_visits_ = with_visits;
    overflowed_ = false;
    marks_.clear();
    visits_.clear();
  }

  void add(std::uint32_t unit, int row, MarkKind kind, std::int64_t column, Visit visit) {
    if (marks_.size() == capacity_) {
      overflowed_ = true;
      return;
    }
    marks_.push_back(layout_.mark(unit, row, kind, column));
    if (with_visits_) visits_.push_back(visit);
  }

  bool overflowed() const { return overflowed_; }

  SortedMarks sort() {
    if (with_visits_) {
      slots_.resize(marks_.size());
      std::iota(slots_.begin(), slots_.end(), 0);
      std::ranges::sort(slots_, {}, [&](std::uint32_t slot) { return marks_[slot]; });
    }
    std::sort(marks_.begin(), marks_.end());
    return {layout_, marks_.data(), static_cast<std::uint32_t>(marks_.size()), slots_.data(),
            visits_.data()};
  }

 private:
  MarkLayout layout_;
  std::size_t capacity_ = 0;
  bool with_visits_ = false;
  bool overflowed_ = false;
  std::vector<std::uint64_t> marks_;
  std::vector<std::uint32_t> slots_;
  std::vector<Visit> visits_;
};

using HostPen = Pen<CanvasAccumulator, HostMarks>;

// Whether the rings through these pixel positions leave `window` alone. A block may reach many
// tiles, and most of its polygons only one.
bool rings_miss(std::span<const Point> points, const Window& window, int reach) {
  // Within these coordinates, rounding moves a crossing by far less than the one pixel added below.
  constexpr Range kWellRounded = {-0x1p30, 0x1p30};
  Box box;
  for (const Point& point : points) box.add(point);
  return Box{kWellRounded, kWellRounded}.holds(box) && !box.meets(window.box().padded(reach + 1));
}

// Other threads may be setting the same flags, so this cannot be memset.
void set_all_reached(std::uint8_t* flag, const std::uint8_t* end) {
  using Eight [[gnu::may_alias]] = std::uint64_t;
  for (; flag < end && reinterpret_cast<std::uintptr_t>(flag) % 8 != 0; ++flag)
    __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
  for (; end - flag >= 8; flag += 8)
    __atomic_store_n(reinterpret_cast<Eight*>(flag), 0x0101010101010101, __ATOMIC_RELAXED);
  for (; flag < end; ++flag) __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
}

class CpuLane : public Lane {
 public:
  CpuLane(const Canvas& canvas, const Tuning& tuning) : canvas_(canvas), tuning_(tuning) {}

  void draw(const Drawing& drawing, const BlockToDraw& block) override {
    const Stopwatch watch;
    const std::uint64_t failed =
        block.parts.count == 0 ? draw_plain(drawing, block) : draw_parts(drawing, block);
    if (block.count_failures) report_.failed_points += failed;
    report_.draw_seconds += watch.seconds();
  }

  LaneReport finish() override { return std::exchange(report_, {}); }

 private:
  std::uint32_t project_strip(const Drawing& drawing, const format::PointView& points,
                              std::uint32_t strip) {
    format::decode_strip(points, strip, strip_);
    project::transform_points(drawing.pipeline, strip_.x, strip_.y, points.strip_size(strip));
    return points.strip_size(strip);
  }

  // At a continent's scale few vertices leave the pixel of the one before, so only those that do,
  // and those that follow the start of a line, are looked at.
  std::uint64_t draw_plain(const Drawing& drawing, const BlockToDraw& block) {
    const Canvas canvas = canvas_;
    const Window& window = canvas.window;
    const auto cover = [&](int column, int row, double) {
      set_reached(canvas.reached + canvas.index(column, row, 0));
    };
    const auto cover_vertex = [&](const Vertex& v) {
      if (v.x >= window.left && v.x < window.right && v.y >= window.top && v.y < window.bottom) {
        cover(static_cast<int>(v.x), static_cast<int>(v.y), 0.0);
      }
    };
    std::uint64_t failed = 0;

    Vertex carried = {kNaN, kNaN, 0};
    for (std::uint32_t strip = 0; strip < block.points.strip_count(); ++strip) {
      const std::uint32_t count = project_strip(drawing, block.points, strip);
      StripMask moved;
      failed += to_pixel_space(drawing.grid.to_pixel, count, strip_, moved);
      const auto starts = block.start_bits.subspan(std::size_t{strip} * kStripPoints / 64);

      std::uint64_t carry = 1;
      for (std::uint32_t word = 0; word < divide_up(count, 64U); ++word) {
        // A segment inside one pixel adds nothing if the segment before it was drawn. That is in
        // doubt after the start of a line, and after a move, which may be from an undrawable
        // vertex.
        const std::uint64_t breaks = starts[word] | moved.words[word];
        std::uint64_t todo =
            (moved.words[word] | breaks << 1 | std::exchange(carry, breaks >> 63)) & ~starts[word];
        for (; todo != 0; todo &= todo - 1) {
          const std::uint32_t i = 64 * word + static_cast<std::uint32_t>(std::countr_zero(todo));
          if (i >= count) break;
          const Segment segment = {{strip_.x[i], strip_.y[i], 0},
                                   i > 0 ? Vertex{strip_.x[i - 1], strip_.y[i - 1], 0} : carried};
          if (!moved.test(i)) {
            cover_vertex(segment.from);
          } else if (is_drawable(segment.from) && is_drawable(segment.to)) {
            cover_vertex(segment.from);
            cover_vertex(segment.to);
            if (may_have_inner_pixels(segment))
              walk_centre<false>(segment, Ends::neither, window, {}, cover);
          }
        }
      }
      carried = {strip_.x[count - 1], strip_.y[count - 1], 0};
    }
    return failed;
  }

  std::uint64_t draw_parts(const Drawing& drawing, const BlockToDraw& block) {
    const std::uint32_t total = block.points.count;
    pixels_.resize(total);
    moved_.resize(block.points.strip_count());
    map_points_.resize(block.has_rings ? total : 0);
    bool any_failed = false;
    for (std::uint32_t strip = 0; strip < block.points.strip_count(); ++strip) {
      const std::uint32_t count = project_strip(drawing, block.points, strip);
      const std::size_t base = std::size_t{strip} * kStripPoints;
      for (std::uint32_t i = 0; block.has_rings && i < count; ++i)
        map_points_[base + i] = {strip_.x[i], strip_.y[i]};
      any_failed |= to_pixel_space(drawing.grid.to_pixel, count, strip_, moved_[strip]) > 0;
      for (std::uint32_t i = 0; i < count; ++i) pixels_[base + i] = {strip_.x[i], strip_.y[i]};
    }
    parts_.resize(block.parts.count);
    for (std::uint32_t part = 0; part < block.parts.count; ++part) parts_[part] = block.parts[part];
    reversed_.resize(parts_.size());
    const Rings rings = {parts_.data(), map_points_.data(),
                         block.z.empty() ? nullptr : block.z.data(), reversed_.data()};
    std::uint64_t failed = 0;
    for (std::uint32_t unit = 0, end = 0; unit < parts_.size(); unit = end) {
      for (++end; end < parts_.size() && parts_[end].unit == unit;) ++end;
      if (parts_[unit].drawn_as == DrawnAs::skipped) continue;
      const auto points =
          std::span(pixels_).subspan(parts_[unit].first_point, points_of_unit(unit, end));
      const auto lost =
          any_failed ? std::ranges::count_if(points, [](Point p) { return !is_finite(p); }) : 0;
      failed += static_cast<std::uint64_t>(lost);
      if (parts_[unit].is_ring() && (lost > 0 || rings_miss(points, canvas_.window, drawing.reach)))
        continue;
      draw_unit(drawing, rings, unit, end, lost == 0);
    }
    return failed;
  }

  std::uint32_t points_of_unit(std::uint32_t unit, std::uint32_t end) const {
    return parts_[end - 1].first_point + parts_[end - 1].point_count - parts_[unit].first_point;
  }

  void draw_unit(const Drawing& drawing, const Rings& rings, std::uint32_t unit, std::uint32_t end,
                 bool all_drawable) {
    const Part& leader = rings.parts[unit];
    const CanvasAccumulator accumulator = {drawing, canvas_};
    if (!leader.is_ring() && !accumulator.counts_once()) {
      const HostPen pen = {drawing, accumulator, canvas_.window, marks_};
      for (std::uint32_t part = unit; part < end; ++part)
        draw_line_or_point(pen, rings, part, all_drawable);
      return;
    }
    for (std::uint32_t part = unit; leader.is_ring() && part < end; ++part) orient(rings, part);
    const std::size_t points = points_of_unit(unit, end);
    in_fitting_windows(canvas_.window, [&](const Window& window) {
      const MarkLayout layout(drawing.grid, window, parts_.size());
      if (!layout.fits()) return false;
      marks_.restart(layout, mark_capacity(points, tuning_.marks), drawing.values_from_z);
      const HostPen pen = {drawing, accumulator, window, marks_};
      for (std::uint32_t part = unit; part < end; ++part) {
        if (leader.is_ring()) {
          draw_ring(pen, rings, part);
        } else {
          draw_line_or_point(pen, rings, part, all_drawable);
        }
      }
      if (marks_.overflowed()) return false;
      const SortedMarks sorted = marks_.sort();
      const MarkPainter<CanvasAccumulator> painter = {drawing, accumulator, window, rings, sorted};
      for (std::uint32_t index = 0; index < sorted.count; ++index) {
        const Span span = painter.visit(index);
        if (span.first >= span.end) continue;
        if (canvas_.layout.merge != Merge::cover) {
          painter.paint(span);
          continue;
        }
        std::uint8_t* first =
            canvas_.reached +
            canvas_.index(span.first, layout.row(sorted.marks[index]), leader.band);
        set_all_reached(first, first + (span.end - span.first));
      }
      return true;
    });
  }

  void orient(const Rings& rings, std::uint32_t index) {
    const Part& part = rings.parts[index];
    const Point* ring = rings.points + part.first_point;
    LowestVertex lowest;
    for (std::uint32_t i = 0; i + 1 < part.point_count; ++i) lowest.add({ring[i], i, false});
    reversed_[index] = is_traversed_backwards(part, ring, lowest) ? 1 : 0;
  }

  void draw_ring(const HostPen& pen, const Rings& rings, std::uint32_t index) const {
    const Part& part = rings.parts[index];
    for (std::uint32_t i = 0; i < part.point_count && !marks_.overflowed(); ++i) {
      draw_edge(pen, rings, index, part.first_point + i);
    }
  }

  void draw_line_or_point(const HostPen& pen, const Rings& rings, std::uint32_t index,
                          bool all_drawable) const {
    const Part& part = rings.parts[index];
    const auto vertex = [&](std::uint32_t i) {
      return Vertex{pixels_[i].x, pixels_[i].y, rings.z != nullptr ? rings.z[i] : 0};
    };
    if (part.drawn_as == DrawnAs::point) return pen.draw_point(part, vertex(part.first_point));
    const bool needs_a_move = pen.drawing.rule == LineRule::centre && all_drawable;
    bool previous_drawn = false;
    for (std::uint32_t i = part.first_point + 1; i < part.first_point + part.point_count; ++i) {
      if (needs_a_move && previous_drawn && !moved_[i / kStripPoints].test(i % kStripPoints))
        continue;
      const Segment segment = {vertex(i), vertex(i - 1)};
      const bool drawable = all_drawable || (is_drawable(segment.from) && is_drawable(segment.to));
      if (drawable) pen.draw_segment(part, i, segment, !previous_drawn);
      previous_drawn = drawable;
    }
  }

  const Canvas& canvas_;
  Tuning tuning_;
  LaneReport report_;
  format::Strip strip_{};
  std::vector<Part> parts_;
  std::vector<Point> pixels_;
  std::vector<StripMask> moved_;
  std::vector<Point> map_points_;
  std::vector<std::uint8_t> reversed_;
  HostMarks marks_;
};

class CpuBackend : public Backend {
 public:
  CpuBackend(unsigned lanes, const Tuning& tuning) : tuning_(tuning), lanes_(lanes) {}

  std::string name() const override { return cat("CPU (", counted(lanes_.size(), "thread"), ")"); }
  void begin_tile(const Canvas& host) override { canvas_ = host; }
  Lane& lane(unsigned number) override {
    if (!lanes_[number]) lanes_[number] = std::make_unique<CpuLane>(canvas_, tuning_);
    return *lanes_[number];
  }
  PackedFlags end_tile(bool /*host_is_blank*/) override { return {}; }

 private:
  Canvas canvas_;
  Tuning tuning_;
  std::vector<std::unique_ptr<CpuLane>> lanes_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(unsigned lanes, const Tuning& tuning) {
  return std::make_unique<CpuBackend>(lanes, tuning);
}

}  // namespace spt::burn
