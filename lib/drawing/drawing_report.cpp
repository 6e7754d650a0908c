#include "lib/drawing/drawing_report.h"

#include "lib/gdal/guard.h"
#include "lib/vector/source.h"

namespace spt {

bool DrawingOutcome::saw_every_block() const {
  return index.point_count() >= stored_points(layers) &&
         std::ranges::none_of(layers, &SourceLayer::is_narrowed);
}

void warn_of_jumps(const std::string& source, std::uint64_t jumps) {
  if (jumps == 0) return;
  warn(source, ": ", counted(jumps, "segment"),
       " jump the antimeridian, and are drawn across the whole map. "
       "Add -wrapdateline to draw them the short way");
}

void report_drawing(const DrawingOutcome& outcome) {
  const burn::BurnReport& report = outcome.report;
  const std::string& source = outcome.source;
  const std::uint64_t failed = report.lanes.failed_points;
  const bool projects = std::ranges::any_of(outcome.placement.layers, [](const auto& layer) {
    return layer.to_map.kind != project::Transformation::Kind::none;
  });
  if (projects && failed > 0 && failed == report.points && outcome.saw_every_block()) {
    std::unique_lock<std::mutex> turn;
    if (outcome.crs_turn != nullptr) turn = std::unique_lock(*outcome.crs_turn);
    throw UsageError(source, ": none of its ", failed, " vertices can be projected from ",
                     describe(outcome.layers.front().crs.get()), " to ",
                     describe(outcome.placement.raster.crs.get()),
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
  warn_of_jumps(source, report.jumps);
  if (const std::uint64_t repaired = report.repaired_features(); repaired > 0) {
    warn(source, ": repaired ", counted(repaired, "invalid polygon"), " with GEOS",
         outcome.validated ? "" : ". Others may have passed unnoticed: -validate checks them all");
  }
}

}  // namespace spt
