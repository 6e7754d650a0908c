// The options of gdal_gpu_burn. docs/gdal_gpu_burn.md says what each means.
#pragma once

#include "core/common/window.h"
#include "lib/drawing/width.h"
#include "lib/options/groups.h"
#include "lib/vector/band_classes.h"

namespace spt {

/// In the order of the names that -merge takes. Those from `sum` to `spread` add up, and those
/// from `length` on measure.
enum class MergeMode {
  last,
  first,
  min,
  max,
  sum,
  mean,
  count,
  length,
  coverage,
  area,
  spread,
  largest
};

struct BurnOptions {
  SourceOptions source;
  GridOptions grid;
  OutputOptions output;
  ResourceOptions resources;

  std::vector<CellValue> burn_values;
  std::string attribute;
  bool use_z = false;
  bool add = false;
  std::optional<MergeMode> merge;
  std::optional<BandSplit> by;
  bool codes = false;
  bool all_touched = false;
  std::optional<Width> width;
  bool invert = false;
  MeasureOptions measuring;

  std::vector<std::string> transformer_options;
  std::optional<Window> window;
  std::vector<CellValue> initial_values;
  std::vector<int> bands;
  bool update = false;

  // For parse_options() and parse_command_line().
  Flags flags();
  void set_paths(const std::vector<std::string>& paths);
  void finish() const;

  bool has_value() const { return !burn_values.empty() || !attribute.empty() || use_z || codes; }
  /// Whether a pixel adds up what reaches it, and does not choose one value.
  bool adds_up() const { return merge_mode() >= MergeMode::sum && merge != MergeMode::largest; }
  /// Whether lengths or areas weigh what reaches a pixel.
  bool measures() const { return merge_mode() >= MergeMode::length; }
  bool has_metres_of_width() const { return width && !width->in_pixels; }
  bool measures_polygons() const { return merge_mode() > MergeMode::length; }
  /// Whether the codes are values like those of -a, and are not chosen from a sum for each class.
  bool burns_codes() const { return codes && !adds_up(); }
  std::size_t most_classes() const {
    return burns_codes() ? BandClasses::kMaxCodes : BandClasses::kMaxBands;
  }
  /// Whether any option makes sense only for a new raster.
  bool describes_new_raster() const;
  /// Whether gdal_rasterize takes this command line, and so decides what it means.
  bool is_compatible(bool output_exists) const;
  /// Whether the burn goes into the raster that is there, and makes no new one.
  bool updates(bool output_exists) const {
    return update || (is_compatible(output_exists) && !describes_new_raster());
  }
  MergeMode merge_mode() const { return merge.value_or(add ? MergeMode::sum : MergeMode::last); }
};

}  // namespace spt
