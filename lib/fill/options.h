// The options of gdal_gpu_fill. docs/gdal_gpu_fill.md says what each means.
#pragma once

#include "core/fill/runs.h"
#include "core/fill/samples.h"
#include "lib/burn/options.h"

namespace spt::apps {

struct FillOptions {
  /// The source, the output, the grid and the device: all that means what it does in a burn.
  BurnOptions common;
  double tension = 0.03;  ///< 1 for -method harmonic.
  std::optional<double> tolerance;
  double weight = fill::kDefaultWeight;
  fill::HoleLimits limits;
  std::optional<double> source_nodata;
  std::string mask;

  /// Throws UsageError for anything that can be refused without opening a file.
  static FillOptions parse(const std::vector<std::string>& arguments);
  /// The same for a command line without the source and the output.
  static FillOptions parse_without_paths(const std::vector<std::string>& arguments);

  bool reads_vectors() const { return common.has_value(); }
};

std::string fill_help();

}  // namespace spt::apps
