// The sums over the cells of one zone and band, and the statistics that follow from them. Every sum
// is exact, so no result depends on how the cells were divided among tiles and threads.
#pragma once

#include "core/common/parallel.h"
#include "core/zonal/histogram.h"
#include "core/zonal/statistic.h"

namespace spt::zonal {

/// A tally of a zone that waits for more tiles, in little memory.
struct SavedTally {
  std::array<std::vector<double>, 3> moments;
  Range range;
  std::vector<BinList> bins;
};

/// A statistic of a zone: one number, or for `frac` each value's share.
struct Answer {
  double number = kNaN;  ///< NaN for none.
  std::vector<Bin> shares{};
};

/// For one thread. It is used for one zone after another.
class Tally {
 public:
  /// `frac` gives up beyond this many values.
  static constexpr std::size_t kMostShares = 1024;

  Tally(std::vector<Statistic> wanted, BinStore& store);

  /// These pass over values that are NaN.
  void add_whole_cells(const double* values, std::size_t count);
  void add_cell(double value, double weight) {
    weighed_values_[weighed_] = value;
    weights_[weighed_] = weight;
    weighed_ += std::isnan(value + weight * 0) && !std::isinf(weight) ? 0 : 1;
    if (weighed_ == kBatch) flush_weighed();
  }

  /// Each of these leaves the tally empty.
  void move_to(SavedTally& saved);
  /// One for each wanted statistic, of the cells so far and those of `saved`, which may be null.
  /// They last until the next call.
  std::span<Answer> finish(SavedTally* saved, const Checkpoint& checkpoint);

 private:
  void flush_whole();
  void flush_weighed();
  void gather(const SavedTally* saved);
  double variance();
  void answer_by_values(std::span<const BinList> lists, double weight,
                        const Checkpoint& checkpoint);

  std::vector<Statistic> wanted_;
  BinStore& store_;
  bool needs_histogram_;
  bool needs_squares_;

  Batch whole_values_{};
  Batch weighed_values_{};
  Batch weights_{};
  Batch high_{};
  Batch low_{};
  Batch spare_{};
  std::size_t whole_ = 0;
  std::size_t weighed_ = 0;

  /// Of the weights, times the values to the power of 0, 1 and 2.
  std::array<Total, 3> moments_;
  std::array<std::vector<double>, 3> parts_;
  Range range_;
  Histogram histogram_;
  std::vector<Answer> answers_;
};

}  // namespace spt::zonal
