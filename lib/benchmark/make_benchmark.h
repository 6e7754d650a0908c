// spt_make_benchmark as a library function.
#pragma once

#include <string>
#include <vector>

#include "core/common/progress.h"
#include "core/format/directory.h"
#include "core/format/point_codec.h"
#include "lib/runtime/resources.h"

namespace spt {

struct BenchmarkOptions {
  std::string output;
  std::uint64_t points = 0;
  std::vector<std::string> sources;  ///< Empty for generated lines.
  format::Encoding encoding = format::Encoding::packed;
  Resources resources;
  bool polygons = false;  ///< Copies polygons whole, and so may write a few more points.
  bool overwrite = false;
};

/// Writes exactly `options.points` points, as copies of counties that are shifted over the
/// conterminous US.
format::Counts make_benchmark(const BenchmarkOptions& options, const Progress& progress);

}  // namespace spt
