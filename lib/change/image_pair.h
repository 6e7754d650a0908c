// The two rasters, which any number of threads may read at once.
#pragma once

#include <atomic>
#include <mutex>

#include "core/change/pixels.h"
#include "lib/change/options.h"
#include "lib/raster/georeference.h"
#include "lib/raster/shared_raster.h"

namespace spt {

class Image : public SharedRaster {
 public:
  /// Throws unless it has bands of real numbers. `caller_turn` guards the caller's data sets.
  /// `chosen` are the numbers of bands, or empty for all.
  Image(const DatasetRef& source, std::vector<int> chosen, std::mutex& caller_turn);

  /// The numbers of the bands that are compared: by default all but alpha bands.
  const std::vector<int>& bands() const { return bands_; }
  const std::vector<int>& alpha_bands() const { return alpha_bands_; }
  /// One name for each of bands(). It must not be called during a read().
  std::vector<std::string> band_names() const;
  /// Whether any valid pixel of bands()[index] that has been read is not a whole number.
  bool has_fractions(std::size_t index) const { return has_fractions_[index]; }
  /// A type that holds the values of every band.
  GDALDataType type() const { return type_; }
  int block_width() const { return block_width_; }
  int block_height() const { return block_height_; }

  /// Writes its planes of a panel, from `first_plane` on, and clears `bit` where a pixel has
  /// nodata, NaN or infinity in any band, or is masked.
  void read(const Window& window, const change::PanelLayout& layout, std::size_t first_plane,
            std::uint8_t bit, std::uint8_t* panel);

 private:
  void read_rows(GDALDataset& handle, const Window& rows, const change::PanelLayout& layout,
                 std::uint8_t bit, std::uint8_t* values, std::uint8_t* validity);

  std::vector<int> bands_;
  std::vector<int> alpha_bands_;
  std::vector<int> masked_bands_;  ///< Whose masks say more than nodata and alpha do.
  std::vector<double> nodata_;     ///< For each of bands_; NaN for none.
  std::vector<std::atomic<bool>> has_fractions_;
  GDALDataType type_ = GDT_Unknown;
  int block_width_ = 1;
  int block_height_ = 1;
};

class ImagePair {
 public:
  /// Throws unless both, and any mask, are on one grid.
  explicit ImagePair(const ChangeOptions& options);

  const Image& before() const { return before_; }
  const Image& after() const { return after_; }
  const std::optional<SharedRaster>& mask() const { return mask_; }
  const Georeference& place() const { return place_; }
  std::size_t x_count() const { return before_.bands().size(); }
  std::size_t y_count() const { return after_.bands().size(); }
  /// "a.tif and b.tif"
  std::string names() const { return cat(before_.name(), " and ", after_.name()); }

  /// For each band of both, whether it has shown only whole numbers so far.
  std::vector<bool> whole_variables() const;

  /// The layout of a panel, in the narrowest type that holds both images.
  change::PanelLayout layout_for(std::size_t pixels) const;
  /// The panel's rows follow each other without gaps.
  void read(const Window& window, const change::PanelLayout& layout, std::uint8_t* panel);

 private:
  std::mutex caller_turn_;
  Image before_;
  Image after_;
  std::optional<SharedRaster> mask_;
  Georeference place_;
};

}  // namespace spt
