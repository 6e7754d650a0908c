// Reads one band of the raster to fill: where it has no value, and the values that it has.
#pragma once

#include "core/common/progress.h"
#include "core/fill/voids.h"
#include "lib/fill/row_groups.h"

namespace spt {

class BandReader {
 public:
  /// `subject` is for messages.
  BandReader(GDALRasterBand& band, std::vector<GDALRasterBand*> masks,
             std::optional<double> extra_nodata, std::string subject);

  GDALRasterBand& band() const { return *band_; }
  const std::string& subject() const { return subject_; }
  /// The band's own, or else the extra one.
  std::optional<double> nodata() const { return own_nodata_ ? own_nodata_ : extra_nodata_; }

  /// The cells that are nodata, not finite, or zero in a mask. If
  /// `must_be_exact`, throws for a known value that a double may have rounded.
  fill::Runs find_missing(bool must_be_exact, const Progress& progress) const;
  void read(const fill::Cells& cells, const Progress& progress) const;
  void read(const RowGroup& group, double* out) const;
  /// Drops the blocks so far from GDAL's cache, if the group ends them.
  void release(const RowGroup& group) const;

 private:
  void read_window(GDALRasterBand& band, const RowGroup& group, int left, int right,
                   double* out) const;

  GDALRasterBand* band_;
  std::vector<GDALRasterBand*> masks_;
  std::optional<double> own_nodata_;
  std::optional<double> extra_nodata_;
  std::string subject_;
};

}  // namespace spt
