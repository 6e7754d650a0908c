// Fits the model of no change, to the whole pair or in each window of -slide.
#pragma once

#include <optional>

#include "lib/change/panel_store.h"

namespace spt {

struct FittedWindow {
  RowRange rows;
  RowRange scored;  ///< The rows that are nearer its centre than that of another window with a fit.
  std::uint64_t pixels = 0;           ///< That are valid.
  std::optional<change::MadFit> fit;  ///< None if the pixels are too few, or one image is constant.
  std::vector<change::Line> lines;    ///< For each band, with -normalize.
};

struct Fitting {
  std::vector<FittedWindow> windows;  ///< From the top. At least one has a fit.
  std::string gpu;                    ///< The name of the one that was used, if any.
  double panel_reads = 0;             ///< For each panel, on average.

  /// The greatest rank of any window.
  std::size_t variates() const;
  int most_iterations() const;
};

Fitting fit_windows(ImagePair& images, const PanelGrid& grid, const ChangeOptions& options,
                    const Progress& progress, const Notify& notify);

}  // namespace spt
