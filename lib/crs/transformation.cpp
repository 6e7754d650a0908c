#include "lib/crs/transformation.h"

#include <list>

#include "core/common/error.h"
#include "core/project/atlas.h"
#include "lib/crs/candidates.h"
#include "lib/crs/proj_string.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/own_thread.h"
#include "lib/gdal/pool.h"

namespace spt {

namespace {

using project::Method;
using project::Pipeline;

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

// Whether a height neither changes nor moves any of a few points, of which one at least succeeds.
bool ignores_heights(const project::HeightTransformer& proj, const Box& extent) {
  constexpr double kHeight = 1000;
  const Box& e = extent;
  std::array x = {e.x.min, e.x.min, e.x.centre(), e.x.centre(), e.x.max, e.x.max};
  std::array y = {e.y.min, e.y.min, e.y.centre(), e.y.centre(), e.y.max, e.y.max};
  std::array z = {0.0, kHeight, 0.0, kHeight, 0.0, kHeight};
  proj(x.data(), y.data(), z.data(), z.size());
  bool has_succeeded = false;
  for (std::size_t i = 0; i < z.size(); i += 2) {
    if (std::isnan(x[i])) continue;
    if (x[i] != x[i + 1] || y[i] != y[i + 1] || z[i] != 0 || z[i + 1] != kHeight) return false;
    has_succeeded = true;
  }
  return has_succeeded;
}

// A map's axes of symmetry often run along the edges of pixels, where any rounding would show, and
// PROJ has special cases within a millimetre or so of them. So it keeps those lines for itself.
void add_axes(const OGRSpatialReference& from, const OGRSpatialReference& to,
              std::vector<Box>& reserved) {
  constexpr double kHalfWidthMetres = 0.05;
  const auto around = [&](double at) {
    return Range{at, at}.padded(kHalfWidthMetres / metres_per_unit(from));
  };
  const Range all = Box::everything().x;
  const auto reserve_lines_through = [&](Point origin) {
    reserved.push_back({all, around(origin.y)});
    reserved.push_back({around(origin.x), all});
  };
  if (from.IsProjected() != 0) {
    reserve_lines_through(
        {from.GetProjParm(SRS_PP_FALSE_EASTING, 0), from.GetProjParm(SRS_PP_FALSE_NORTHING, 0)});
  } else if (x_is_longitude(from) && to.IsProjected() != 0) {
    reserve_lines_through({central_meridian(to) * full_turn(from) / 360, 0});
  }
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

// All else that decides what GDAL and PROJ do between two CRSs.
std::string transformation_settings() {
  const CPLStringList paths(OSRGetPROJSearchPaths());
  std::string settings = cat(OSRGetPROJEnableNetwork());
  for (int i = 0; i < paths.size(); ++i) settings += cat('\n', paths[i]);
  for (const char* key :
       {"SPT_NATIVE_PROJECTION", "OGR_CT_OP_SELECTION", "OGR_CT_PREFER_OFFICIAL_SRS_DEF",
        "OGR_CT_FORCE_TRADITIONAL_GIS_ORDER", "OSR_CT_USE_DEFAULT_EPSG_TOWGS84", "OSR_USE_ETMERC",
        "OSR_USE_APPROX_TMERC", "CHECK_WITH_INVERT_PROJ", "THRESHOLD", "CENTER_LONG"})
    settings += cat('\n', CPLGetConfigOption(key, ""));
  return settings;
}

struct KeptPair {
  std::string key;
  std::mutex turn{};
  std::optional<CrsPair> pair{};  ///< Made by the first to have its turn.
};

// The pairs that were used last are kept, since PROJ can take a tenth of a second over each.
std::shared_ptr<KeptPair> kept_pair(const std::string& key) {
  constexpr std::size_t kMostPairs = 128;  // All zones of UTM fit.
  static std::mutex mutex;
  // It is never destroyed, because PROJ may be gone by then.
  static auto& pairs = *new std::list<std::shared_ptr<KeptPair>>;
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find(pairs, key, &KeptPair::key);
  if (found != pairs.end()) {
    pairs.splice(pairs.begin(), pairs, found);
  } else {
    pairs.emplace_front(new KeptPair{key});
  }
  if (pairs.size() > kMostPairs) pairs.pop_back();
  return pairs.front();
}

}  // namespace

struct CrsPair::Offer {
  std::function<Proj()> make;  ///< Quicker than the pool, but its result must stay on one thread.
  bool has_checked;            ///< Whether PROJ has been run, and so is likely to be again.
  Pool<OGRCoordinateTransformation> pool{[maker = make] { return make_on_own_thread(maker); }};
  std::vector<Candidate> candidates{};  ///< None if everything is left to PROJ.
  /// By whether they ignore heights. Each is made when it is first needed.
  std::array<std::shared_ptr<const project::Atlas>, 2> atlases{};
};

CrsPair::CrsPair(Crs from, Crs to, Checks checks) : from_(std::move(from)), to_(std::move(to)) {
  if (same_crs(*from_, *to_)) return;
  offer_.reset(new Offer{proj_maker(from_, to_), checks == Checks::often});
  if (checks == Checks::often) offer_->pool.borrow();  // Fails now, or is kept for later.
  if (CPLTestBool(CPLGetConfigOption("SPT_NATIVE_PROJECTION", "YES")))
    offer_->candidates = list_candidates(*from_, *to_);
}

CrsPair::~CrsPair() = default;

bool CrsPair::varies_with_place() const {
  return offer_ && differ(offer_->candidates);
}

Transformation CrsPair::choose(const Box& extent, bool needs_heights) const {
  if (!offer_) return {};
  const bool only_charts = EQUAL(CPLGetConfigOption("SPT_NATIVE_PROJECTION", "YES"), "CHARTS");
  const std::optional<Pipeline> pipeline =
      only_charts ? std::nullopt : native_pipeline(offer_->candidates, *from_, *to_, extent);
  // Some pairs take PROJ a second to set up, so one that it has to run is made for the pool.
  const bool is_first = !std::exchange(offer_->has_checked, true);
  const project::HeightTransformer proj =
      as_transformer(pipeline && is_first ? offer_->make() : offer_->pool.borrow());
  const double earth_radius = Transformation().earth_radius / metres_per_unit(*to_);
  if (pipeline && !(needs_heights && changes_heights(proj, extent)) &&
      agrees_with_proj(*pipeline, project::without_heights(proj), extent, metres_per_unit(*to_)))
    return {
        .kind = Transformation::Kind::native, .pipeline = *pipeline, .earth_radius = earth_radius};
  Transformation way = {Transformation::Kind::proj, {}, [pool = offer_->pool] {
                          return as_transformer(pool.borrow());
                        }};
  way.earth_radius = earth_radius;
  const bool is_flat =
      only_operation(offer_->candidates, *from_, extent) && ignores_heights(proj, extent);
  // With this option, GDAL chooses an operation for each call, by the points in it.
  const bool is_by_point = EQUAL(CPLGetConfigOption("OGR_CT_OP_SELECTION", "PROJ"), "PROJ");
  if (!is_by_point || (needs_heights && !is_flat && changes_heights(proj, extent))) return way;
  std::shared_ptr<const project::Atlas>& atlas = offer_->atlases.at(is_flat ? 1 : 0);
  if (auto reserved = atlas ? std::nullopt : borders_and_grids(offer_->candidates, *from_)) {
    add_axes(*from_, *to_, *reserved);
    atlas = std::make_shared<project::Atlas>(
        project::Atlas::Definition{way.borrow_from_proj, metres_per_unit(*from_),
                                   metres_per_unit(*to_), std::move(*reserved), is_flat});
  }
  way.atlas = atlas;
  return way;
}

Transformation resolve_transformation(const Crs& from, const Crs& to, const Box& extent,
                                      bool needs_heights) {
  if (!from || !to || from == to || extent.empty()) return {};
  const std::shared_ptr<KeptPair> kept = kept_pair(
      cat(identity_of(from.get()), '\n', identity_of(to.get()), '\n', transformation_settings()));
  const std::lock_guard lock(kept->turn);
  if (!kept->pair)
    kept->pair.emplace(copy_crs(from.get()), copy_crs(to.get()), CrsPair::Checks::once);
  return kept->pair->choose(extent, needs_heights);
}

}  // namespace spt
