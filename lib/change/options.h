// The options of gdal_gpu_change.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/change/mad.h"
#include "lib/runtime/device.h"
#include "lib/runtime/resources.h"

class GDALDataset;

namespace spt::apps {

struct ImageSource {
  std::string name;
  GDALDataset* dataset = nullptr;  ///< The caller's, if it is open already.
};

struct ChangeOptions {
  ImageSource before;
  ImageSource after;
  std::string output;  ///< Empty for a raster in memory.
  std::string report;
  std::string normalized;

  double alpha = 0.01;
  change::MadSettings mad;
  int slide_rows = 0;  ///< 0 for one window over everything.

  std::string format;
  std::vector<std::string> creation_options;
  bool overwrite = false;

  Device device = Device::automatic;
  unsigned threads = 0;               ///< 0 for all cores.
  std::size_t working_megabytes = 0;  ///< 0 for the default.
  bool timing = false;
  bool quiet = false;

  static ChangeOptions parse(const std::vector<std::string>& arguments);
  static ChangeOptions parse_without_paths(const std::vector<std::string>& arguments);

  unsigned thread_count() const { return apps::thread_count(threads); }
  /// Each keeps both files open.
  unsigned most_readers() const { return std::min(thread_count(), 64U); }
  /// Of the host.
  std::size_t working_bytes() const { return apps::working_bytes(working_megabytes); }
};

std::string change_help();

}  // namespace spt::apps
