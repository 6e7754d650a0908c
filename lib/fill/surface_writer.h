// The output of a fill: its type, its nodata value, and its cells.
#pragma once

#include "lib/fill/options.h"
#include "lib/fill/row_groups.h"
#include "lib/raster/output.h"

namespace spt {

/// Throws if the output is one of `inputs`, or exists and is not to be replaced.
void check_fill_output(const FillOptions& options, const std::vector<std::string>& inputs);

/// Warns if the surface leaves the data's range by more than half of that range.
void warn_of_overshoot(const FillOptions& options, const std::string& subject, const Range& surface,
                       const Range& data);

struct SurfaceSpec {
  Georeference place;
  std::size_t bands = 1;
  GDALDataType default_type = GDT_Float32;
  std::optional<double> source_nodata;
  bool has_unfilled_cells = false;
  bool holds_classes = false;
};

class SurfaceWriter {
 public:
  /// Gives some rows of a band, which is counted from 0. The values last until the next call.
  using Rows = std::function<double*(std::size_t band, const RowGroup& group)>;

  SurfaceWriter(const FillOptions& options, const SurfaceSpec& surface);

  /// For metadata, until write() is called.
  GDALDataset& dataset() { return output_.dataset(); }
  /// The value of the cells that stay unfilled.
  double nodata() const { return nodata_.value_or(kNaN); }
  /// Changes computed values as little as it takes for them to be read back as data: finite, and
  /// not the nodata value.
  void keep_valid(std::span<double> values);
  /// Notes the values that the type or the nodata value will lose. Ignores NaN.
  void count_losses(std::span<const double> values);

  /// Returns a raster that was made in memory, and otherwise null. Warns of what was lost.
  GDALDatasetUniquePtr write(const Rows& cells, const Progress& progress);

 private:
  void warn_of_losses(const std::string& name) const;

  GDALDataType type_;
  std::optional<double> nodata_;
  Range valid_;
  bool can_lose_values_;  ///< Only -ot and -a_nodata can cause that.
  std::uint64_t out_of_range_ = 0;
  std::uint64_t taken_for_nodata_ = 0;
  RasterOutput output_;
};

}  // namespace spt
