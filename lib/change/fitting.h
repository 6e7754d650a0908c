// Fits the model of no change, to the whole pair or in each window of -slide.
#pragma once

#include <optional>

#include "lib/change/panel_store.h"

namespace spt {

struct FittedWindow {
  RowRange rows;
  RowRange scored;  ///< The rows that are nearer its centre than that of another window with a fit.
  std::uint64_t pixels = 0;  ///< Counts the valid ones.
  change::Screen screen;
  std::uint64_t set_aside = 0;  ///< The valid pixels that the screen has kept out of the fit.
  bool has_robust_start = false;
  std::optional<change::MadFit> fit;  ///< None if the pixels are too few, or one image is constant.
  std::vector<change::Line> lines;    ///< With -normalize, one for each band.
};

struct Fitting {
  std::vector<FittedWindow> windows;  ///< From the top. At least one has a fit.
  std::string gpu;                    ///< The GPU's name, or empty if none was used.
  double panel_reads = 0;             ///< How often the average panel was read.

  /// The greatest rank of any window.
  std::size_t variates() const;
  int most_iterations() const;
};

Fitting fit_windows(ImagePair& images, const PanelGrid& grid, const ChangeOptions& options,
                    const Progress& progress, const Notify& notify);

}  // namespace spt
