// The options of gdal_gpu_map. docs/gdal_gpu_map.md says what each means.
#pragma once

#include "lib/map/style.h"
#include "lib/options/groups.h"

namespace spt {

struct MapOptions {
  SourceOptions source;
  GridOptions grid;
  OutputOptions output;
  ResourceOptions resources;
  StyleSettings settings;
  std::optional<Window> window;
  bool has_legend = false;

  bool serves = false;
  std::optional<int> port;
  std::string host;

  bool writes_map_file() const {
    return output.format.empty() ? lower_case(output.name).ends_with(".sptmap")
                                 : same_name(output.format, "SPTMAP");
  }

  // For parse_options() and parse_command_line().
  Flags flags();
  void set_paths(const std::vector<std::string>& paths);
  void finish() const;
};

}  // namespace spt
