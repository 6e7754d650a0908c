#pragma once

#include "lib/change/fitting.h"

namespace spt {

struct PixelCounts {
  std::uint64_t valid = 0;
  std::uint64_t changed = 0;
};

/// The JSON that -report writes. Its numbers read back exactly.
std::string change_report(const Fitting& fitting, const ImagePair& images,
                          const ChangeOptions& options, PixelCounts counts);

}  // namespace spt
