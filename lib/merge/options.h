// The options of gdal_spt_merge. docs/gdal_spt_merge.md says what each means.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/layer_options.h"

class GDALDataset;

namespace spt::apps {

struct MergeInput {
  std::string name;
  /// If set, the caller has opened it and keeps it, and the name is only for messages.
  GDALDataset* dataset = nullptr;
};

struct MergeOptions {
  std::string output;
  std::vector<MergeInput> inputs;
  std::string layer_name;
  std::optional<std::vector<std::string>> fields;
  std::string where;
  std::string source_field;
  std::string source_crs;
  std::string target_crs;
  std::vector<std::string> open_options;
  driver::LayerOptions layer;
  bool append = false;
  bool overwrite = false;
  bool skip_failures = false;
  bool quiet = false;
  unsigned threads = 0;  ///< Zero for all cores.

  static MergeOptions parse(const std::vector<std::string>& arguments);
  /// The same for a command line without the output and the inputs.
  static MergeOptions parse_without_paths(const std::vector<std::string>& arguments);
};

std::string merge_help();

}  // namespace spt::apps
