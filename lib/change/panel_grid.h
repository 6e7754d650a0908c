// Cuts the images into the panels in which they are read. A panel holds whole tiles of the output
// and, where it can, whole blocks of the inputs. It depends on nothing but the files, so no option
// changes the order of a sum.
#pragma once

#include "lib/change/image_pair.h"

namespace spt {

class PanelGrid {
 public:
  explicit PanelGrid(const ImagePair& images);

  const change::PanelLayout& layout() const { return layout_; }
  int tile_side() const { return tile_side_; }
  /// Panels are numbered row by row.
  std::size_t count() const { return end_of_row(image_height_ - 1); }
  Window window(std::size_t panel) const;
  /// The first panel that holds a row of pixels, and the one after the last.
  std::size_t start_of_row(int row) const { return row / height_ * across_; }
  std::size_t end_of_row(int row) const { return start_of_row(row) + across_; }

 private:
  int image_width_;
  int image_height_;
  int tile_side_ = 256;
  std::size_t width_ = 0;
  std::size_t height_ = 0;
  std::size_t across_ = 0;
  change::PanelLayout layout_;
};

}  // namespace spt
