#include "core/burn/host_measurer.h"

#include <numeric>

#include "core/burn/host_outline.h"
#include "core/burn/marks.h"
#include "core/burn/repaired_units.h"

namespace spt::burn {
namespace {

double sum_over(const Outline& outline, const auto& term) {
  std::array<double, kPartialSums> sums;  // NOLINT(*-member-init): filled as far as needed.
  const std::uint32_t used = std::min(outline.count, kPartialSums);
  std::fill_n(sums.begin(), used, 0);
  for (std::uint32_t i = 0; i < outline.count; ++i) sums[i % kPartialSums] += term(i);
  return std::accumulate(sums.begin(), sums.begin() + used, 0.0);
}

}  // namespace

class HostMeasurer::Feature {
 public:
  Feature(HostMeasurer& buffers, const Drawing& drawing, HostTarget& target,
          std::span<const Part> parts, const Point* points)
      : buffers_(buffers), drawing_(drawing), target_(target), parts_(parts), points_(points) {}

  /// Notes the box of one of its parts.
  void add_bounds(const Bounds& part) {
    meets_window_ = meets_window_ || part.meets(window_);
    bounds_.add(part);
  }

  /// Returns false, having emitted nothing, if a share is impossible and it is not `trusted`.
  bool draw(bool trusted) {
    if (!meets_window_) return true;
    whole_.dimension = Outline::of(parts_[0], points_).dimension();
    if (whole_.dimension == 2) orient();
    if (whole_.dimension == 2 && !survey() && !trusted) return false;
    if (drawing_.measure == Measure::fraction) find_whole();
    leader_ = part_for(drawing_, parts_[0], whole_);
    if (whole_.dimension == 2) {
      emit_shares();
    } else {
      emit_vertices();
    }
    return true;
  }

 private:
  void for_each_outline(const auto& visit) const {
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (parts_[i].drawn_as != DrawnAs::skipped) visit(Outline::of(parts_[i], points_), i);
    }
  }

  void orient() {
    buffers_.reversed_.resize(parts_.size());
    for_each_outline([&](const Outline& ring, std::size_t i) {
      buffers_.reversed_[i] = ring.is_reversed(signed_area(ring));
    });
  }

  // Calls visit(stretches) for pieces of `window`, and returns how many there were.
  int find_shares(const Window& window, const auto& visit) {
    const std::size_t usual = mark_capacity(point_count_of(parts_), buffers_.most_deposits_);
    HostShares& shares = buffers_.shares_;
    int pieces = 0;
    const Box box = {{bounds_.low.x, bounds_.high.x}, {bounds_.low.y, bounds_.high.y}};
    in_fitting_windows(nearest_part(window, box), [&](const Window& piece) {
      shares.restart(piece, deposit_capacity(piece, usual));
      bool fits = true;
      for_each_outline([&](const Outline& ring, std::size_t i) {
        fits = fits && shares.add_ring(ring, buffers_.reversed_[i],
                                       drawing_.shares_ground ? &grounds_ : nullptr);
      });
      target_.spend(fits ? 0 : static_cast<double>(usual));
      if (!fits) return false;
      stretches_ = shares.finish();
      target_.spend(static_cast<double>(stretches_.size()));
      visit();
      ++pieces;
      return true;
    });
    return pieces;
  }

  // Returns whether every share in the grid is possible.
  bool survey() {
    bool is_possible = true;
    const auto visit = [&] {
      is_possible = is_possible && std::ranges::all_of(stretches_, &Stretch::is_possible);
      if (drawing_.measure != Measure::fraction) return;
      for (const Stretch& stretch : stretches_)
        total_.add<OwnWords>(drawing_.metric, grounds_, stretch);
    };
    has_all_stretches_ = find_shares(whole_of(drawing_.grid), visit) == 1;
    return is_possible;
  }

  double area_of_rings() const {
    double area = 0;
    for_each_outline([&](const Outline& ring, std::size_t i) {
      const double own = sum_over(
          ring, [&](std::uint32_t j) { return ground_of_triangle(drawing_.metric, ring, j); });
      area += buffers_.reversed_[i] ? -own : own;
    });
    return area;
  }

  void find_whole() {
    whole_.amount = 0;
    if (whole_.dimension == 2) {
      whole_.amount = total_.square_metres(drawing_.metric);
      if (bounds_.leaves(drawing_.grid)) whole_.amount = greater(whole_.amount, area_of_rings());
    }
    if (!(whole_.amount > 0) && whole_.dimension > 0) {
      whole_ = {1, 0};
      for_each_outline([&](const Outline& line, std::size_t) {
        whole_.amount += sum_over(line, [&](std::uint32_t i) {
          target_.spend(steps_of(line.segment(i)));
          return whole_length(drawing_, line.segment(i));
        });
      });
    }
    if (whole_.amount > 0) return;
    whole_ = {0, 0};
    for_each_outline([&](const Outline& points, std::size_t) { whole_.amount += points.count; });
  }

  void emit(int row, int first, int end, double weight) const {
    if (weight > 0)
      HostAccumulator{{drawing_, target_.canvas()}, target_}.add_until(
          end, leader_, weighted_hit(drawing_, first, row, weight));
  }

  void emit_shares() {
    const bool is_alike = weighs_alike(drawing_);
    const auto emit_stretches = [&] {
      for (const Stretch& found : stretches_) {
        const Stretch stretch = found.within(window_);
        if (stretch.is_void()) continue;
        target_.spend(stretch.end - stretch.first);
        for (int first = stretch.first, end = 0; first < stretch.end; first = end) {
          end = is_alike ? stretch.end : first + 1;
          emit(stretch.row, first, end, weight_in_cell(drawing_, grounds_, stretch, first, whole_));
        }
      }
    };
    if (has_all_stretches_) return emit_stretches();
    find_shares(window_, emit_stretches);
  }

  void emit_vertices() const {
    for_each_outline([&](const Outline& outline, std::size_t) {
      for (std::uint32_t i = 0; i < outline.count; ++i) {
        target_.spend(steps_of(outline.segment(i)));
        measure_vertex(
            drawing_, outline, i, whole_, window_, {},
            [&](int column, int row, double weight) { emit(row, column, column + 1, weight); });
      }
    });
  }

  HostMeasurer& buffers_;
  const Drawing& drawing_;
  HostTarget& target_;
  std::span<const Part> parts_;
  const Point* points_;
  Window window_ = target_.canvas().window;
  CellGrounds grounds_{drawing_.metric};
  Bounds bounds_;
  bool meets_window_ = false;
  std::span<const Stretch> stretches_;
  bool has_all_stretches_ = false;
  AreaTotal total_;
  Whole whole_;
  Part leader_{};
};

std::uint64_t HostMeasurer::draw(const Drawing& drawing, const BlockToDraw& block,
                                 StripLocator& locator, HostTarget& target) {
  points_.resize(block.points.count);
  for (std::uint32_t strip = 0; strip < block.points.strip_count(); ++strip) {
    const format::Strip& at = locator.on_map(block, strip);
    Point* out = &points_[std::size_t{strip} * format::kStripPoints];
    for (std::uint32_t i = 0, count = block.points.strip_size(strip); i < count; ++i)
      out[i] = {at.x[i], at.y[i]};
  }
  parts_.resize(block.parts.count);
  for (std::uint32_t part = 0; part < block.parts.count; ++part) parts_[part] = block.parts[part];

  std::uint64_t failed = 0;
  for (std::uint32_t leader = 0; leader < parts_.size();) {
    const std::span<const Part> unit = unit_at(parts_, leader);
    leader += unit.size();
    if (unit[0].drawn_as == DrawnAs::skipped) continue;
    Feature feature(*this, drawing, target, unit, points_.data());
    const std::uint64_t failed_before = failed;
    for (const Part& part : unit) {
      if (part.drawn_as == DrawnAs::skipped) continue;
      const PlacedOutline placed = place_outline(
          drawing, part.drawn_as, std::span(points_).subspan(part.first_point, part.point_count));
      failed += placed.failed;
      feature.add_bounds(placed.bounds);
    }
    if (failed > failed_before || feature.draw(false)) continue;
    RepairedUnits valid;
    valid.add(unit, &points_[unit[0].first_point], *block.repairs);
    Feature repaired(*this, drawing, target, valid.parts, valid.points.data());
    for (const Part& part : valid.parts) {
      Bounds bounds;
      for (const Point point : std::span(valid.points).subspan(part.first_point, part.point_count))
        bounds.add({point, point});
      repaired.add_bounds(bounds);
    }
    repaired.draw(true);
    target.repaired.push_back(unit[0].rank);
  }
  return failed;
}

}  // namespace spt::burn
