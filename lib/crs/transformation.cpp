#include "lib/crs/transformation.h"

#include <set>

#include "core/common/error.h"
#include "driver/schema_conversion.h"
#include "lib/crs/proj_string.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/own_thread.h"
#include "lib/gdal/pool.h"

namespace spt {

// One of the operations that PROJ chooses from.
struct Candidate {
  std::string steps;
  Box area;  // Degrees. West is above east across the antimeridian.
  bool needs_grids;
};

namespace {

using project::Method;
using project::Pipeline;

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

Range unwrapped(Range longitudes) {
  if (longitudes.max < longitudes.min) longitudes.max += 360;
  return longitudes;
}

// The data's bounds in degrees, with a margin for PROJ testing areas by their boxes in the source
// CRS.
Box area_of(const Box& extent, const OGRSpatialReference& crs) {
  const Crs base = geographic_base(crs);
  if (!base || full_turn(*base) != 360 || base->GetPrimeMeridian() != 0) return Box::everything();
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

// The steps that PROJ would use for every point of the extent, or nothing if that varies.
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

std::optional<project::AxisChange> axes_of(const OGRSpatialReference& crs) {
  const std::vector<int>& mapping = crs.GetDataAxisToSRSAxisMapping();
  return mapping.size() < 2 ? std::nullopt : axis_order(mapping[0], mapping[1]);
}

// PROJ's own equal-area results scatter by more than the tolerance near a pole.
bool is_beyond_comparison(Pipeline pipeline, Point point) {
  constexpr double kMaxLatitude = 1.48;  // 85 degrees.
  if (pipeline.forward.method != Method::albers &&
      pipeline.forward.method != Method::lambert_azimuthal)
    return false;
  pipeline.forward = {};
  pipeline.after = {};
  project::transform_points(pipeline, &point.x, &point.y, 1);
  return std::abs(point.y) > kMaxLatitude;
}

// This catches what a pipeline string cannot show: proj.ini, GDAL's options and shortcuts, epochs.
bool agrees_with_proj(const Pipeline& pipeline, const project::Transformer& proj, const Box& extent,
                      double metres_per_unit) {
  constexpr double kToleranceMetres = 2e-7;
  constexpr int kSide = 5;
  for (int i = 0; i < kSide * kSide; ++i) {
    const int row = i / kSide;
    const Point sample = {std::lerp(extent.x.min, extent.x.max, i % kSide / (kSide - 1.0)),
                          std::lerp(extent.y.min, extent.y.max, row / (kSide - 1.0))};
    if (is_beyond_comparison(pipeline, sample)) continue;
    Point ours = sample;
    Point theirs = sample;
    project::transform_points(pipeline, &ours.x, &ours.y, 1);
    proj(&theirs.x, &theirs.y, 1);
    if (is_finite(ours) != is_finite(theirs)) return false;
    const double tolerance =
        kToleranceMetres / metres_per_unit + 1e-14 * std::hypot(theirs.x, theirs.y);
    if (std::hypot(ours.x - theirs.x, ours.y - theirs.y) > tolerance) return false;
  }
  return true;
}

std::optional<Pipeline> native_pipeline(const std::vector<Candidate>& candidates,
                                        const OGRSpatialReference& from,
                                        const OGRSpatialReference& to, const Box& extent) {
  const std::optional<std::string> steps = only_operation(candidates, from, extent);
  std::optional<Pipeline> pipeline = steps ? recognise_pipeline(*steps) : std::nullopt;
  const auto source_axes = axes_of(from);
  auto target_axes = axes_of(to);
  if (!pipeline || !source_axes || !target_axes) return std::nullopt;
  pipeline->before = then(*source_axes, pipeline->before);
  pipeline->after = then(pipeline->after, *target_axes);
  return pipeline;
}

using Proj = std::shared_ptr<OGRCoordinateTransformation>;

project::HeightTransformer as_transformer(Proj made) {
  return [proj = std::move(made)](double* x, double* y, double* z, std::size_t count) {
    const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
    std::vector<int> succeeded(count);
    // PROJ 9.1 turns NaN into the origin in some projections.
    std::vector<bool> was_finite(count);
    for (std::size_t i = 0; i < count; ++i) was_finite[i] = is_finite({x[i], y[i]});
    // A height that is not finite stays as it is, and does not spoil x and y.
    std::vector<double> heights(z != nullptr ? count : 0);
    for (std::size_t i = 0; i < heights.size(); ++i) heights[i] = std::isfinite(z[i]) ? z[i] : 0;
    proj->Transform(static_cast<int>(count), x, y, z != nullptr ? heights.data() : nullptr, nullptr,
                    succeeded.data());
    for (std::size_t i = 0; i < count; ++i) {
      if (!was_finite[i] || succeeded[i] == 0 || !is_finite({x[i], y[i]})) {
        x[i] = y[i] = kNaN;
      } else if (z != nullptr && std::isfinite(z[i])) {
        z[i] = heights[i];
      }
    }
  };
}

bool changes_heights(const project::HeightTransformer& proj, const Box& extent) {
  constexpr double kHeight = 1000;
  std::array x = {extent.x.min, extent.x.centre(), extent.x.max};
  std::array y = {extent.y.min, extent.y.centre(), extent.y.max};
  std::array z = {kHeight, kHeight, kHeight};
  proj(x.data(), y.data(), z.data(), z.size());
  return std::ranges::count(z, kHeight) < std::ssize(z);
}

// The result may be called from any thread, so it has copies of the CRSs, and a lock on them.
std::function<Proj()> proj_maker(const Crs& from, const Crs& to) {
  return [from = copy_crs(from.get()), to = copy_crs(to.get()),
          mutex = std::make_shared<std::mutex>()] {
    std::unique_lock lock(*mutex);
    const Crs source = copy_crs(from.get());
    const Crs target = copy_crs(to.get());
    lock.unlock();
    const ErrorTrap trap;
    Proj made(OGRCreateCoordinateTransformation(source.get(), target.get()));
    if (!made) {
      throw UsageError("PROJ knows no transformation from ", describe(source.get()), " to ",
                       describe(target.get()),
                       ". If the source's CRS is wrong, give the right one with -s_srs");
    }
    made->SetEmitErrors(false);
    return made;
  };
}

}  // namespace

struct CrsPair::Offer {
  std::function<Proj()> make;  ///< Quicker than the pool, but its result must stay on one thread.
  Threads threads;
  Pool<OGRCoordinateTransformation> pool{[maker = make] { return make_on_own_thread(maker); }};
  std::vector<Candidate> candidates{};  ///< None if everything is left to PROJ.
};

CrsPair::CrsPair(Crs from, Crs to, Threads threads) : from_(std::move(from)), to_(std::move(to)) {
  if (same_crs(*from_, *to_)) return;
  offer_.reset(new Offer{proj_maker(from_, to_), threads});
  if (threads == Threads::any) offer_->pool.borrow();  // Fails now, or is kept for later.
  if (CPLTestBool(CPLGetConfigOption("SPT_NATIVE_PROJECTION", "YES")))
    offer_->candidates = list_candidates(*from_, *to_);
}

CrsPair::~CrsPair() = default;

bool CrsPair::varies_with_place() const {
  return offer_ && distinct_steps(offer_->candidates).size() > 1;
}

Transformation CrsPair::choose(const Box& extent, bool needs_heights) const {
  if (!offer_) return {};
  const std::optional<Pipeline> pipeline =
      native_pipeline(offer_->candidates, *from_, *to_, extent);
  // Some pairs take PROJ a second to set up, so one that it has to run is made for the pool.
  const project::HeightTransformer proj = as_transformer(
      pipeline && offer_->threads == Threads::only_this ? offer_->make() : offer_->pool.borrow());
  if (pipeline && !(needs_heights && changes_heights(proj, extent)) &&
      agrees_with_proj(*pipeline, project::without_heights(proj), extent, metres_per_unit(*to_)))
    return {Transformation::Kind::native, *pipeline};
  return {Transformation::Kind::proj, {}, [pool = offer_->pool] {
            return as_transformer(pool.borrow());
          }};
}

Transformation resolve_transformation(const Crs& from, const Crs& to, const Box& extent,
                                      bool needs_heights) {
  return !from || !to || extent.empty()
             ? Transformation()
             : CrsPair(from, to, CrsPair::Threads::only_this).choose(extent, needs_heights);
}

}  // namespace spt
