#include "lib/crs/candidates.h"

#include <set>

#include "core/common/progress.h"
#include "driver/schema_conversion.h"
#include "lib/gdal/error_trap.h"

namespace spt {
namespace {

// Null unless the CRS's own longitudes are degrees from Greenwich, as those of an area of use are.
Crs base_in_degrees(const OGRSpatialReference& crs) {
  const Crs base = geographic_base(crs);
  return base && full_turn(*base) == 360 && base->GetPrimeMeridian() == 0 ? base : nullptr;
}

Range unwrapped(Range longitudes) {
  if (longitudes.max < longitudes.min) longitudes.max += 360;
  return longitudes;
}

// The data's bounds in degrees, with a margin for PROJ testing areas by their boxes in the source
// CRS.
Box area_of(const Box& extent, const OGRSpatialReference& crs) {
  const Crs base = base_in_degrees(crs);
  if (!base) return Box::everything();
  const std::optional<Box> bounds = transform_bounds(extent, crs, *base);
  const double margin = crs.IsGeographic() != 0 ? 0 : 5;
  return bounds ? Box{unwrapped(bounds->x).padded(margin), bounds->y.padded(margin)}
                : Box::everything();
}

std::set<std::string> distinct_steps(const std::vector<Candidate>& candidates) {
  std::set<std::string> steps;
  for (const Candidate& candidate : candidates) steps.insert(candidate.steps);
  return steps;
}

// PROJ divides an area at the antimeridian, and may take a longitude a whole turn back.
std::vector<Box> pieces_of(const Box& area, bool with_other_turns) {
  std::vector<Box> pieces = {area};
  if (area.x.empty()) pieces = {{{area.x.min, 180}, area.y}, {{-180, area.x.max}, area.y}};
  for (std::size_t i = 0, count = pieces.size(); with_other_turns && i < count; ++i) {
    for (const double turn : {-360.0, 360.0})
      pieces.push_back({{pieces[i].x.min + turn, pieces[i].x.max + turn}, area.y});
  }
  return pieces;
}

// The bounds of the images of an area's edges, in `steps` steps a side.
Box bounds_of_edges(const Box& area, OGRCoordinateTransformation& to_source, int steps) {
  std::vector<double> x;
  std::vector<double> y;
  for (int i = 0; i <= steps; ++i) {
    const Point along = {std::lerp(area.x.min, area.x.max, fraction(i, steps)),
                         std::lerp(area.y.min, area.y.max, fraction(i, steps))};
    x.insert(x.end(), {along.x, along.x, area.x.min, area.x.max});
    y.insert(y.end(), {area.y.min, area.y.max, along.y, along.y});
  }
  std::vector<int> succeeded(x.size());
  to_source.Transform(static_cast<int>(x.size()), x.data(), y.data(), nullptr, succeeded.data());
  Box bounds;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (succeeded[i] != 0) bounds.add(Point{x[i], y[i]});
  }
  return bounds;
}

// Adds what lies in `outer` and not in `inner`.
void add_frame(const Box& outer, const Box& inner, std::vector<Box>& boxes) {
  if (inner.empty()) return boxes.push_back(outer);
  boxes.insert(boxes.end(), {{{outer.x.min, inner.x.min}, outer.y},
                             {{inner.x.max, outer.x.max}, outer.y},
                             {outer.x, {outer.y.min, inner.y.min}},
                             {outer.x, {inner.y.max, outer.y.max}}});
}

}  // namespace

std::vector<Candidate> list_candidates(const OGRSpatialReference& from,
                                       const OGRSpatialReference& to) {
  const auto owner = make_proj_context();
  PJ_CONTEXT* context = owner.get();
  const ProjPtr<PJ> source(proj_create(context, driver::to_crs(&from).wkt.c_str()));
  const ProjPtr<PJ> target(proj_create(context, driver::to_crs(&to).wkt.c_str()));
  const ProjPtr<PJ_OPERATION_FACTORY_CONTEXT> factory(
      proj_create_operation_factory_context(context, nullptr));
  if (!source || !target || !factory) return {};
  // The criteria with which PROJ makes the list that it chooses from, point by point.
  proj_operation_factory_context_set_spatial_criterion(context, factory.get(),
                                                       PROJ_SPATIAL_CRITERION_PARTIAL_INTERSECTION);
  proj_operation_factory_context_set_grid_availability_use(
      context, factory.get(),
      OSRGetPROJEnableNetwork() != 0 ? PROJ_GRID_AVAILABILITY_KNOWN_AVAILABLE
                                     : PROJ_GRID_AVAILABILITY_DISCARD_OPERATION_IF_MISSING_GRID);
  const ProjPtr<PJ_OBJ_LIST> operations(
      proj_create_operations(context, source.get(), target.get(), factory.get()));
  std::vector<Candidate> candidates;
  for (int i = 0; operations && i < proj_list_get_count(operations.get()); ++i) {
    const ProjPtr<PJ> operation(proj_list_get(context, operations.get(), i));
    const char* steps = proj_as_proj_string(context, operation.get(), PJ_PROJ_5, nullptr);
    Box area;
    if (proj_get_area_of_use(context, operation.get(), &area.x.min, &area.y.min, &area.x.max,
                             &area.y.max, nullptr) == 0 ||
        area.x.min < -180) {
      area = Box::everything();
    }
    candidates.push_back({steps != nullptr ? steps : "", area,
                          proj_coordoperation_get_grid_used_count(context, operation.get()) > 0});
  }
  return candidates;
}

bool differ(const std::vector<Candidate>& candidates) {
  return distinct_steps(candidates).size() > 1;
}

std::optional<std::string> only_operation(const std::vector<Candidate>& candidates,
                                          const OGRSpatialReference& from, const Box& extent) {
  std::set<std::string> possible = distinct_steps(candidates);
  if (possible.size() > 1) {
    possible.clear();
    const Box data = area_of(extent, from);
    bool covered = false;
    for (const Candidate& candidate : candidates) {
      for (const double turns : {-360.0, 0.0, 360.0}) {
        const Range longitudes = unwrapped(candidate.area.x);
        const Box area = {{longitudes.min + turns, longitudes.max + turns}, candidate.area.y};
        if (area.meets(data)) possible.insert(candidate.steps);
        covered = covered || area.holds(data);
      }
    }
    // Outside every area of use, PROJ takes the first operation that needs no grid.
    const auto fallback = std::ranges::find(candidates, false, &Candidate::needs_grids);
    if (!covered && fallback != candidates.end()) possible.insert(fallback->steps);
  }
  return possible.size() == 1 ? std::optional(*possible.begin()) : std::nullopt;
}

// PROJ tests a point against the bounds of each area in the source CRS, which it finds in 20 steps
// a side. The frame between the bounds from 10 steps and from 80 holds those, with room to spare.
std::optional<std::vector<Box>> borders_and_grids(const std::vector<Candidate>& candidates,
                                                  const OGRSpatialReference& from) {
  constexpr double kMarginMetres = 1e-3;
  if (std::ranges::all_of(candidates, &Candidate::needs_grids)) return std::nullopt;
  std::vector<Box> boxes;
  if (!differ(candidates)) return boxes;
  const Crs base = base_in_degrees(from);
  if (!base) return std::nullopt;
  const ErrorTrap quiet;
  const bool is_base = x_is_longitude(from);
  const std::unique_ptr<OGRCoordinateTransformation> to_source(
      is_base ? nullptr : OGRCreateCoordinateTransformation(base.get(), &from));
  if (!is_base && !to_source) return std::nullopt;
  if (to_source) to_source->SetEmitErrors(false);
  const double margin = kMarginMetres / metres_per_unit(from);
  for (const Candidate& candidate : candidates) {
    if (candidate.area.holds({{-180, 180}, {-90, 90}})) {
      if (candidate.needs_grids) return std::nullopt;
      continue;
    }
    for (const Box& area : pieces_of(candidate.area, from.IsGeographic() != 0)) {
      const Box outer = is_base ? area : bounds_of_edges(area, *to_source, 80);
      const Box inner = is_base ? area : bounds_of_edges(area, *to_source, 10);
      if (!outer.empty())
        add_frame(outer.padded(margin), candidate.needs_grids ? Box() : inner.padded(-margin),
                  boxes);
    }
  }
  return boxes;
}

}  // namespace spt
