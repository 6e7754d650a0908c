// The options of gdal_spt_merge. docs/gdal_spt_merge.md says what each means.
#pragma once

#include "driver/layer_options.h"
#include "lib/options/groups.h"

namespace spt {

struct MergeOptions {
  std::string output;
  std::vector<DatasetRef> inputs;
  SourceOptions source;  ///< Applies to every input, and has no name of its own.
  ResourceOptions resources;
  std::string layer_name;
  std::optional<std::vector<std::string>> fields;
  std::string source_field;
  std::string target_crs;
  std::string default_crs;                  ///< For the inputs that have none.
  std::vector<std::string> layer_settings;  ///< From -lco. finish() makes `layer` of them.
  driver::LayerOptions layer;
  bool append = false;
  bool overwrite = false;

  // For parse_options() and parse_command_line().
  Flags flags();
  void set_paths(const std::vector<std::string>& paths);
  void finish();
};

}  // namespace spt
