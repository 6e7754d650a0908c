#include "lib/burn/diagnosis.h"

#include "lib/gdal/guard.h"

namespace spt {
namespace {

std::string why_nothing_was_burned(const BurnOutcome& outcome, bool saw_every_block) {
  const BurnOptions& options = outcome.plan.options;
  if (options.merge == MergeMode::length &&
      kinds_of_parts(outcome.plan.layers) == bit_of(format::PartKind::point))
    return ", because points have no length. Use -merge count";
  if (saw_every_block && (outcome.plan.stored_points() == 0 || outcome.report.points == 0))
    return ", because no feature with a geometry was selected";
  const std::string& crs = outcome.plan.crs_name;
  const std::string missed = ". The extent may miss all the data: check that ";
  if (outcome.plan.updating || !options.grid.like.empty())
    return cat(missed, "the raster's CRS (", crs, ") and the source's are right");
  if (!options.grid.extent_crs.empty()) return cat(missed, "-te has longitude or easting first");
  return cat(missed, "-te is in the raster's CRS (", crs, "), or say what it is in with -te_srs");
}

}  // namespace

void diagnose(const BurnOutcome& outcome) {
  const BurnOptions& options = outcome.plan.options;
  const burn::BurnReport& report = outcome.report;
  const std::string& source = options.source.name;
  const std::string& crs = outcome.plan.crs_name;
  const std::uint64_t failed = report.lanes.failed_points;
  const bool projects = std::ranges::any_of(outcome.plan.placement.layers, [](const auto& layer) {
    return layer.to_map.kind != project::Transformation::Kind::none;
  });
  const bool saw_every_block = outcome.index.point_count() >= outcome.plan.stored_points() &&
                               std::ranges::none_of(outcome.plan.layers, &SourceLayer::is_narrowed);
  if (projects && failed > 0 && failed == report.points && saw_every_block) {
    const std::lock_guard lock(outcome.plan.input->gdal_turn);
    throw UsageError(source, ": none of its ", failed, " vertices can be projected from ",
                     describe(outcome.plan.layers.front().crs.get()), " to ", crs,
                     ", so one CRS is probably wrong. Give the source's with -s_srs");
  }
  if (failed > 0) {
    warn(source, ": ", failed, failed == 1 ? " vertex" : " vertices",
         projects ? " cannot be projected" : " had no finite coordinates",
         ". Their segments and polygons are left out",
         projects ? ". Check the CRS, or choose one that covers the data" : "");
  }
  if (report.short_lines > 0)
    warn(source, ": skipped ", counted(report.short_lines, "line"), " of a single point");
  if (report.jumps > 0) {
    warn(source, ": ", counted(report.jumps, "segment"),
         " jump the antimeridian, and are drawn across the whole map. "
         "Add -wrapdateline to draw them the short way");
  }
  if (report.torn_parts > 0) {
    warn(source, ": ", counted(report.torn_parts, "part"),
         report.torn_parts == 1 ? " lies" : " lie", " where the map in ", crs,
         " is torn or ends. As in gdal_rasterize, the raster is wrong there. Add -wrapdateline to "
         "have them cut",
         outcome.plan.updating ? ", and -update" : "");
  }
  if (outcome.tiles.altered_any_value) {
    warn(source,
         ": some sums or values do not fit the raster's type, and have been cut down or rounded. "
         "Choose a wider type with -ot");
  }
  // A window may well be empty.
  const bool is_window = options.window || outcome.plan.use == BurnPlan::Use::chips ||
                         outcome.window.area() < outcome.plan.window.area();
  if (outcome.tiles.reached_any_pixel || is_window || options.invert) return;
  warn(source, ": nothing was burned", why_nothing_was_burned(outcome, saw_every_block));
}

}  // namespace spt
