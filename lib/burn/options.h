// The options of gdal_gpu_burn. docs/gdal_gpu_burn.md says what each means.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/burn/drawing.h"
#include "lib/runtime/device.h"

class GDALDataset;

namespace spt::apps {

enum class MergeMode { last, first, min, max, sum, mean, count, length };

struct BandSplit {
  std::string field;
  std::vector<std::string> values;  ///< Empty for all of them.
};

struct BurnOptions {
  std::string source;
  std::string output;  ///< Empty for a raster in memory.
  /// Data sets that the caller has opened, and keeps. The names above are then only for messages.
  GDALDataset* open_source = nullptr;
  GDALDataset* open_output = nullptr;
  /// For the fill, which also uses vertices on the right and bottom edges of the grid.
  bool edges_are_inside = false;

  std::vector<std::string> layers;
  std::string where;
  std::string sql;
  std::string dialect;
  std::vector<std::string> open_options;
  bool skip_failures = false;

  std::vector<double> burn_values;
  std::string attribute;
  bool use_z = false;
  bool add = false;
  std::optional<MergeMode> merge;
  std::optional<BandSplit> by;
  bool all_touched = false;
  bool invert = false;

  std::string source_crs;
  std::string target_crs;
  std::string assigned_crs;
  std::string extent_crs;
  std::vector<std::string> transformer_options;
  bool wrap_dateline = false;

  std::optional<Box> extent;
  std::optional<Point> resolution;
  std::optional<std::array<int, 2>> size;
  bool align_pixels = false;
  std::string like;
  std::optional<burn::Window> window;

  std::string format;
  std::string type;
  std::vector<std::string> creation_options;
  std::optional<std::string> nodata;
  std::vector<double> initial_values;
  std::vector<int> bands;
  bool overwrite = false;
  bool update = false;

  Device device = Device::automatic;
  unsigned threads = 0;               ///< Zero for all cores.
  std::size_t working_megabytes = 0;  ///< Zero for the default.
  bool quiet = false;
  bool timing = false;

  /// Throws UsageError for anything that can be refused without opening a file.
  static BurnOptions parse(const std::vector<std::string>& arguments);
  /// The same for a command line without the source and the output.
  static BurnOptions parse_without_paths(const std::vector<std::string>& arguments);
  /// Throws UsageError if the options contradict each other.
  void check() const;

  bool has_value() const { return !burn_values.empty() || !attribute.empty() || use_z; }
  /// Whether any option makes sense only for a new raster.
  bool describes_new_raster() const;
  /// Whether gdal_rasterize takes this command line, and so decides what it means.
  bool is_compatible(bool output_exists) const;
  MergeMode merge_mode() const { return merge.value_or(add ? MergeMode::sum : MergeMode::last); }
};

std::string burn_help();

}  // namespace spt::apps
