// The statistics of all zones, as columns.
#pragma once

#include <mutex>
#include <set>

#include "core/zonal/tally.h"

namespace spt::zonal {

/// Threads may set different zones at once.
class Answers {
 public:
  /// Each zone starts as one without cells.
  Answers(std::size_t zones, int bands, std::vector<Statistic> statistics);

  /// Throws UnnamedError if `frac` has met more than Tally::kMostShares values in the band.
  void set(std::size_t zone, int band, std::size_t statistic, Answer&& answer);

  /// NaN for none. The statistic is not `frac`.
  std::span<const double> numbers(int band, std::size_t statistic) const {
    return column(band, statistic).numbers;
  }
  /// The values that `frac` has met, and one's share of a zone.
  const std::set<double>& values(int band, std::size_t statistic) const {
    return column(band, statistic).values;
  }
  double share(std::size_t zone, int band, std::size_t statistic, double value) const;

 private:
  struct Column {
    std::vector<double> numbers;
    std::vector<std::vector<Bin>> shares;
    std::set<double> values;
  };
  const Column& column(int band, std::size_t statistic) const {
    return columns_[band * statistics_.size() + statistic];
  }

  std::vector<Statistic> statistics_;
  std::vector<Column> columns_;
  std::mutex adding_values_;
};

}  // namespace spt::zonal
