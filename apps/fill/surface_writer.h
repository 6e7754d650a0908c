// The output of a fill: its type, its nodata value, and its cells.
#pragma once

#include "apps/common/raster_output.h"
#include "apps/fill/options.h"
#include "apps/fill/strips.h"

namespace spt::apps {

/// Throws if the output is one of `inputs`, or exists and is not to be replaced.
void check_fill_output(const BurnOptions& options, const std::vector<std::string>& inputs);

struct SurfaceSpec {
  Georeference place;
  std::size_t bands = 1;
  GDALDataType default_type = GDT_Float32;
  std::optional<double> source_nodata;
  bool has_unfilled_cells = false;
};

class SurfaceWriter {
 public:
  /// Gives a strip of a band, counted from 0, row by row. The values last until the next call.
  using Cells = std::function<double*(std::size_t band, const Strip& strip)>;

  SurfaceWriter(const BurnOptions& options, const SurfaceSpec& surface, unsigned threads);

  GDALDataset& dataset() { return output_.dataset(); }
  /// For cells that stay unfilled.
  double nodata() const { return nodata_.value_or(kNaN); }
  /// Changes computed values as little as it takes for them to be read back as data: finite, and
  /// not the nodata value.
  void keep_valid(std::span<double> values) const;

  /// Returns a raster that was made in memory, and otherwise null.
  GDALDatasetUniquePtr write(const Cells& cells, const Progress& progress);

 private:
  GDALDataType type_;
  std::optional<double> nodata_;
  RasterOutput output_;
};

}  // namespace spt::apps
