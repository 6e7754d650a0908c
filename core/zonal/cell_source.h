// The cells that zones are laid over.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/common/window.h"

namespace spt::zonal {

struct CellSource {
  /// Fills `out` with `count` bands from `first` on, each row after row. A cell without a value is
  /// NaN.
  using Reader = std::function<void(const Window& window, int first, int count, double* out)>;

  std::string name;
  std::vector<std::string> band_names;  ///< One for each band, and all different.
  /// Reading any part of a block costs as much as reading all of it.
  int block_width = 1;
  int block_height = 1;
  /// Any thread may ask for a reader. The blocks that it has decoded are dropped along with it.
  std::function<Reader()> open{};

  int band_count() const { return static_cast<int>(band_names.size()); }
};

}  // namespace spt::zonal
