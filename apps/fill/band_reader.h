// Reads one band of the raster to fill: where it has no value, and the values that it has.
#pragma once

#include "apps/common/progress.h"
#include "apps/common/raster_types.h"
#include "apps/fill/strips.h"
#include "core/fill/voids.h"

namespace spt::apps {

class BandReader {
 public:
  /// `mask` may be null. `subject` is for messages.
  BandReader(GDALRasterBand& band, GDALRasterBand* mask, std::string subject)
      : band_(&band), mask_(mask), subject_(std::move(subject)) {}

  GDALRasterBand& band() const { return *band_; }
  const std::string& subject() const { return subject_; }
  std::optional<double> nodata() const { return stored_nodata_of(*band_); }

  /// The cells that are nodata, not finite, or zero in the band's mask or the given one. If
  /// `must_be_exact`, throws for a known value that a double may have rounded.
  fill::Runs find_missing(bool must_be_exact, const Progress& progress) const;
  void read(const fill::Cells& cells, const Progress& progress) const;
  void read(const Strip& strip, double* out) const;
  /// Drops the blocks so far from GDAL's cache, if the strip ends them.
  void release(const Strip& strip) const;

 private:
  void read_window(GDALRasterBand& band, const Strip& strip, int left, int right,
                   double* out) const;

  GDALRasterBand* band_;
  GDALRasterBand* mask_;
  std::string subject_;
};

}  // namespace spt::apps
