// gdal_spt_merge as a library function.
#pragma once

#include "core/common/progress.h"
#include "lib/merge/options.h"

namespace spt {

struct MergeResult {
  std::size_t inputs = 0;  ///< Counts those that were merged.
  std::uint64_t features = 0;
  std::vector<std::string> layers;
  std::vector<std::string> skipped;
};

/// Needs register_drivers(). If it throws, the output is as it was.
MergeResult merge_vectors(const MergeOptions& options, const Progress& progress,
                          const Notify& notify);

}  // namespace spt
