// Canonical correlation of two streams over a sliding window.
//
// Samples arrive in one bank and leave from the other. When the first is full the second is empty,
// and they change roles: the empty one starts again from zero, about a new shift. So no rounding
// error outlives two windows, and the sums cannot drift. Where a sample that has left was so large
// that its rounding errors would show, the window is summed again.
#pragma once

#include <array>
#include <optional>

#include "core/change/cca.h"
#include "core/change/window.h"
#include "core/common/thread_pool.h"

namespace spt::change {

struct StreamSettings {
  std::size_t x_count = 0;
  std::size_t y_count = 0;
  std::size_t window = 0;  ///< In samples. With 0, none ever leaves.
  /// A solution stands until Moments::change_since() it passes this.
  double threshold = 0;
  Sampling sampling;
  unsigned threads = 1;

  BankLayout layout() const;
  /// With fewer, some correlations are 1 whatever the data.
  std::size_t least_samples() const;
};

class StreamingCca {
 public:
  /// The backend has the settings' layout().
  StreamingCca(const StreamSettings& settings, std::unique_ptr<WindowBackend> backend);

  /// x and y have a row for each sample, and `weights` may be null. A sample with a value that is
  /// not finite takes its place in the window, with weight 0. Throws UsageError, and changes
  /// nothing, if a weight is negative or not finite.
  void update(std::size_t count, const double* x, const double* y, const double* weights);

  /// Of the samples in the window.
  Moments moments();
  /// Solves again if the threshold is passed or `force` is set. Throws UsageError if the window
  /// has too few samples.
  const Canonical& solve(bool force);

  /// The samples in the window that weigh anything.
  std::uint64_t samples() const { return retired_samples_ + banks_[0].samples + banks_[1].samples; }
  std::uint64_t solves() const { return solves_; }

 private:
  struct Bank {
    std::vector<double> weights;
    std::vector<double> shift;
    std::size_t samples = 0;
  };

  void write_rows(std::size_t count, const double* x, const double* y, const double* weights,
                  double* rows);
  void admit(std::size_t count, const double* x, const double* y, const double* weights);
  void apply_pending();
  void turn();
  RowChange rows_in_window(std::size_t bank) const;
  void sum_again(const std::vector<double>& shift);
  Moments read_banks(bool& is_precise);
  Moments moments_of_banks();

  StreamSettings settings_;
  BankLayout layout_;
  std::unique_ptr<WindowBackend> backend_;
  std::optional<ThreadPool> copiers_;
  std::array<Bank, 2> banks_;
  std::size_t arriving_ = 0;  ///< The number of a bank.
  std::size_t stored_ = 0;    ///< Rows of that bank; as many of the other have left.
  std::size_t applied_ = 0;   ///< Of those, the ones that the sums know of.
  Moments retired_;           ///< Without a window, of all the banks that were full.
  std::uint64_t retired_samples_ = 0;

  Canonical solution_;
  std::optional<Moments> solved_for_;
  bool is_exact_ = false;    ///< No sample has arrived since the solution.
  bool is_checked_ = false;  ///< None has since it was found to stand.
  std::uint64_t solves_ = 0;
};

}  // namespace spt::change
