// Sums the pixels of some rows, again and again. It keeps as many panels as its memory holds, on
// the CPU or the GPU, and reads the others each time.
#pragma once

#include <map>

#include "core/change/screen.h"
#include "core/common/progress.h"
#include "lib/change/panel_grid.h"

namespace spt {

struct RowRange {
  int top = 0;
  int bottom = 0;  ///< The row after the last.
};

class PanelStore {
 public:
  /// No sum will span more than `most_rows`.
  PanelStore(ImagePair& images, const PanelGrid& grid, const ChangeOptions& options, int most_rows,
             bool on_gpu);

  change::Moments sum(RowRange rows, const change::Weighting& weighting, const Progress& progress);

  /// Of the valid pixels, whatever the screen. The rows have been summed, and are not above earlier
  /// ones.
  change::PixelSample sample(RowRange rows);
  /// Later sums leave out what it sets aside.
  void use(change::Screen screen);

  /// How often a panel has been read.
  std::uint64_t reads() const { return reads_; }

 private:
  struct PanelInSlot {
    std::size_t panel;
    std::size_t slot;
  };

  struct PanelSample {
    std::vector<int> rows;
    std::vector<double> values;
  };

  PanelSample sample_of(const Window& window, const std::uint8_t* panel) const;
  void load(std::span<const PanelInSlot> wave, const Progress& progress);
  void add(std::span<const PanelInSlot> wave, RowRange rows, const change::Weighting& weighting,
           const Progress& progress, change::Moments& moments);

  ImagePair& images_;
  const PanelGrid& grid_;
  std::unique_ptr<change::PixelBackend> backend_;
  std::vector<std::size_t> panel_in_slot_;
  unsigned readers_ = 1;
  std::size_t pieces_at_once_ = 1;
  std::vector<double> sums_;
  std::uint64_t reads_ = 0;
  std::uint64_t sample_step_;  ///< One pixel is taken from each run of this many.
  std::map<std::size_t, PanelSample> samples_;
  change::Screen screen_;
};

}  // namespace spt
