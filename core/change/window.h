// The samples of a sliding window and their sums, as the CPU and the GPU hold them.
//
// Each sum takes its samples in turn, by fused multiply-add. So its bits depend neither on the
// device nor on how the samples are divided between calls.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/common/portable.h"

namespace spt::change {

/// There are two banks. Each has rows for samples, a shift, and sums.
struct BankLayout {
  /// The CPU's kernel takes up to this many columns at a time.
  static constexpr std::size_t kColumnStep = 24;

  std::size_t variables = 0;
  std::size_t rows = 0;

  /// A row holds the variables, a 1, the weight, and zeros up to this size. So does a shift, with
  /// zeros for the 1 and the weight.
  SPT_PORTABLE std::size_t stride() const { return round_up(variables + 2, kColumnStep); }
  SPT_PORTABLE std::size_t weight_column() const { return variables + 1; }
  /// The sums are a square of rows, whose lower triangle Moments::add_sums() takes. After it comes
  /// its diagonal as the last addition left it, which bounds the error of the removals.
  SPT_PORTABLE std::size_t peaks_offset() const { return stride() * stride(); }
  SPT_PORTABLE std::size_t sums_size() const { return peaks_offset() + stride(); }
};

/// Adds some of a bank's rows to its sums, or removes them.
struct RowChange {
  std::size_t bank = 0;
  std::size_t first = 0;
  std::size_t count = 0;
  double sign = 1;
};

/// Calls take effect in order, but may return sooner.
class WindowBackend {
 public:
  /// What store() takes at most, or one row.
  static constexpr std::size_t kMostStoredBytes = std::size_t{8} << 20;

  virtual ~WindowBackend() = default;

  /// `fill` writes the rows.
  virtual void store(std::size_t bank, std::size_t first, std::size_t count,
                     const std::function<void(double*)>& fill) = 0;
  /// Sets the shift, and the sums to zero.
  virtual void reset(std::size_t bank, const double* shift) = 0;
  /// At most one change for each bank.
  virtual void apply(std::span<const RowChange> changes) = 0;
  virtual void read_row(std::size_t bank, std::size_t row, double* out) = 0;
  /// They last until the next call.
  virtual const double* sums(std::size_t bank) = 0;
};

std::unique_ptr<WindowBackend> make_cpu_window(const BankLayout& layout, unsigned threads);

/// Copies the values, and says whether they are all finite.
bool copy_finite(const double* from, std::size_t count, double* to);

}  // namespace spt::change
