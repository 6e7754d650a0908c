// What can be asked of a zone. docs/gdal_gpu_zonal.md defines each.
#pragma once

namespace spt::zonal {

struct Statistic {
  /// Those from `quantile` on need a histogram.
  enum class Kind {
    count,
    area,
    sum,
    mean,
    min,
    max,
    variance,
    stdev,
    quantile,
    majority,
    minority,
    variety,
    frac,
  };

  Kind kind;
  bool is_weighted = false;  ///< By a second raster.
  double quantile = 0.5;

  bool needs_histogram() const { return kind >= Kind::quantile; }
  bool needs_squares() const { return kind == Kind::variance || kind == Kind::stdev; }
};

}  // namespace spt::zonal
