#include "lib/burn/diagnosis.h"

#include "lib/drawing/drawing_report.h"
#include "lib/gdal/guard.h"

namespace spt {
namespace {

std::string why_nothing_was_burned(const BurnOutcome& outcome, bool saw_every_block) {
  const BurnOptions& options = outcome.plan.options;
  if (options.merge == MergeMode::length &&
      kinds_of_parts(outcome.plan.layers) == bit_of(format::PartKind::point))
    return ", because points have no length. Use -merge count";
  if (options.measures_polygons() && options.merge != MergeMode::spread &&
      (kinds_of_parts(outcome.plan.layers) & bit_of(format::PartKind::outer_ring)) == 0)
    return ", because only polygons have an area. Use -merge length, count or spread";
  if (saw_every_block && (stored_points(outcome.plan.layers) == 0 || outcome.report.points == 0))
    return ", because no feature with a geometry was selected";
  const std::string& crs = outcome.plan.crs_name;
  const std::string missed = ". The extent may miss all the data: check that ";
  if (outcome.plan.updating || !options.grid.like.empty())
    return cat(missed, "the raster's CRS (", crs, ") and the source's are right");
  if (!options.grid.extent_crs.empty()) return cat(missed, "-te has longitude or easting first");
  return cat(missed, "-te is in the raster's CRS (", crs, "), or say what it is in with -te_srs");
}

std::string in_digits(double value, int digits) {
  return CPLSPrintf("%.*g", digits, value);
}

// Compares the raster's total with that of all selected features, drawn or not.
void warn_of_unspread(const BurnOutcome& outcome) {
  constexpr double kRounding = 1e-10;
  long double total = 0;
  long double magnitude = 0;
  for (const source::PlacedLayer& layer : outcome.layers) {
    const source::Selector select = layer.make_selector ? layer.make_selector() : nullptr;
    source::Selection selection;
    layer.blocks.for_each_block(1, [&](format::LazyBlock& block, unsigned) {
      if (select) select(block.entry(), selection);
      for (std::size_t row = 0; row < block.entry().feature_count; ++row) {
        if (selection.skips(row)) continue;
        const double value = selection.values.empty() ? 1 : bits_as<double>(selection.values[row]);
        total += value;
        magnitude += std::abs(value);
      }
    });
  }
  const auto lost = static_cast<double>(total - outcome.tiles.findings.total);
  if (!(std::abs(lost) > kRounding * magnitude)) return;
  const std::vector<CellValue>& constants = outcome.plan.options.burn_values;
  const double factor = constants.empty() ? 1 : constants.front().real;
  warn(outcome.plan.options.source.name, ": ", in_digits(lost * factor, 10), " of the total of ",
       in_digits(static_cast<double>(total) * factor, 15),
       " is left out, since it lies outside the grid or has no geometry that can be drawn");
}

void diagnose_measures(const BurnOutcome& outcome, bool is_window) {
  // Neighbours that do not have the same vertices overlap by about this once they are reprojected.
  constexpr double kHarmlessOverlap = 1e-6;
  const BurnOptions& options = outcome.plan.options;
  const double greatest = outcome.tiles.findings.greatest;
  if (options.merge == MergeMode::coverage && !options.has_value() &&
      greatest > 1 + kHarmlessOverlap) {
    warn(options.source.name, ": polygons overlap, and their shares add up to as much as ",
         in_digits(greatest, 7), " in a cell. For the share that any covers, dissolve them first");
  }
  if (options.merge == MergeMode::spread && !is_window && !options.codes) warn_of_unspread(outcome);
}

}  // namespace

void diagnose(const BurnOutcome& outcome) {
  const BurnOptions& options = outcome.plan.options;
  const burn::BurnReport& report = outcome.report;
  const std::string& source = options.source.name;
  const std::string& crs = outcome.plan.crs_name;
  const DrawingOutcome drawn = {
      source, outcome.plan.layers,         outcome.plan.placement,        outcome.index,
      report, options.measuring.validates, &outcome.plan.input->gdal_turn};
  report_drawing(drawn);
  if (report.torn_parts > 0) {
    warn(source, ": ", counted(report.torn_parts, "part"),
         report.torn_parts == 1 ? " lies" : " lie", " where the map in ", crs,
         " is torn or ends. As in gdal_rasterize, the raster is wrong there. Add -wrapdateline to "
         "have them cut",
         outcome.plan.updating ? ", and -update" : "");
  }
  if (outcome.tiles.findings.altered) {
    warn(source,
         ": some sums or values do not fit the raster's type, and have been cut down or rounded. "
         "Choose a wider type with -ot");
  }
  // A window may well be empty.
  const bool is_window = options.window || outcome.plan.use == BurnPlan::Use::chips ||
                         outcome.window.area() < outcome.plan.window.area();
  diagnose_measures(outcome, is_window);
  if (outcome.tiles.reached_any_pixel || is_window || options.invert) return;
  warn(source, ": nothing was burned", why_nothing_was_burned(outcome, drawn.saw_every_block()));
}

}  // namespace spt
