#include "lib/burn/diagnosis.h"

#include "lib/gdal/guard.h"

namespace spt::apps {
namespace {

// A tear at the antimeridian has its own warning and remedy, but that does not mend a pole.
bool may_be_torn(const BurnOutcome& outcome) {
  const bool seam_is_handled = outcome.report.jumps > 0 || outcome.options.wrap_dateline;
  const OGRSpatialReference* crs = outcome.source_crs;
  const double pole = crs != nullptr && x_is_longitude(*crs) ? full_turn(*crs) / 4 : kInfinity;
  const Range between_poles = {-pole * (1 - 1e-6), pole * (1 - 1e-6)};
  return std::ranges::any_of(outcome.index.blocks(), [&](const burn::IndexedBlock& block) {
    return block.torn &&
           !(seam_is_handled && block.at_seam && between_poles.holds(block.entry->box.y));
  });
}

std::string why_nothing_was_burned(const BurnOutcome& outcome, bool saw_every_block) {
  const BurnOptions& options = outcome.options;
  if (options.merge == MergeMode::length && outcome.has_only_points)
    return ", because points have no length. Use -merge count";
  if (outcome.stored_points == 0 || (outcome.report.points == 0 && saw_every_block))
    return ", because no feature with a geometry was selected";
  const std::string crs = describe(outcome.placement.raster.crs.get());
  const std::string missed = ". The extent may miss all the data: check that ";
  if (outcome.updating || !options.like.empty())
    return cat(missed, "the raster's CRS (", crs, ") and the source's are right");
  if (!options.extent_crs.empty()) return cat(missed, "-te has longitude or easting first");
  return cat(missed, "-te is in the raster's CRS (", crs, "), or say what it is in with -te_srs");
}

}  // namespace

void diagnose(const BurnOutcome& outcome) {
  const BurnOptions& options = outcome.options;
  const burn::BurnReport& report = outcome.report;
  const std::string& source = options.source;
  const std::string crs = describe(outcome.placement.raster.crs.get());
  const std::uint64_t failed = report.lanes.failed_points;
  const bool projects = std::ranges::any_of(
      outcome.placement.transformations,
      [](const Transformation& t) { return t.kind != Transformation::Kind::none; });
  const bool saw_every_block = outcome.index.point_count() >= outcome.stored_points;
  if (projects && failed > 0 && failed == report.points && saw_every_block) {
    throw UsageError(source, ": none of its ", failed, " vertices can be projected from ",
                     describe(outcome.source_crs), " to ", crs,
                     ", so one CRS is probably wrong. Give the source's with -s_srs");
  }
  if (failed > 0) {
    driver::warn(source, ": ", failed, failed == 1 ? " vertex" : " vertices",
                 projects ? " cannot be projected" : " had no finite coordinates",
                 ". Their segments and polygons are left out",
                 projects ? ". Check the CRS, or choose one that covers the data" : "");
  }
  if (report.short_lines > 0)
    driver::warn(source, ": skipped ", counted(report.short_lines, "line"), " of a single point");
  if (report.jumps > 0) {
    driver::warn(source, ": ", counted(report.jumps, "segment"),
                 " jump the antimeridian, and are drawn across the whole map. "
                 "Add -wrapdateline to draw them the short way");
  }
  if (projects && !outcome.compatible && outcome.reached_any_pixel && may_be_torn(outcome) &&
      (options.extent || outcome.updating || !options.like.empty())) {
    driver::warn(source, ": the data reaches places where ", crs,
                 " is torn or has no end. Segments are straight on the map, so "
                 "features there may be drawn across it. Select the region first, with ogr2ogr "
                 "-spat or -clipsrc");
  }
  if (outcome.reached_limit_of_type) {
    driver::warn(source, ": some sums are the greatest value of the raster's type, and may have ",
                 "been cut down to it. Choose a wider type with -ot");
  }
  if (outcome.reached_any_pixel || outcome.is_window || options.invert) return;
  driver::warn(source, ": nothing was burned", why_nothing_was_burned(outcome, saw_every_block));
}

}  // namespace spt::apps
