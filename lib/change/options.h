// The options of gdal_gpu_change.
#pragma once

#include "core/change/mad.h"
#include "lib/options/groups.h"

namespace spt {

struct ChangeOptions {
  DatasetRef before;
  DatasetRef after;
  OutputOptions output;
  ResourceOptions resources;
  std::string report;
  std::string normalized;

  DatasetRef mask;
  /// For -b, and for each image alone. Empty for all.
  std::vector<int> bands;
  std::vector<int> before_bands;
  std::vector<int> after_bands;

  std::size_t least_patch = 1;  ///< In pixels.
  double alpha = 0.01;
  change::MadSettings mad;
  int slide_rows = 0;  ///< 0 for one window over everything.

  // For parse_options() and parse_command_line().
  Flags flags();
  void set_paths(const std::vector<std::string>& paths);
  void finish() const {}

  /// Each thread that reads keeps both files open.
  unsigned most_readers() const { return std::min(resources.thread_count(), 64U); }
};

}  // namespace spt
