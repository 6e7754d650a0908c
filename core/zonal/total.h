// Exact sums of many doubles, and of their products.
#pragma once

#include <span>
#include <vector>

#include "core/common/box.h"
#include "core/common/wide_sum.h"

namespace spt::zonal {

/// The functions here that take arrays take at most this many numbers.
inline constexpr std::size_t kBatch = 1024;
/// They may write to this many past the end.
inline constexpr std::size_t kBatchPadding = 16;
using Batch = std::array<double, kBatch + kBatchPadding>;

/// Terms from 2^1000 up count as infinite.
class Total {
 public:
  void add(double term);
  /// Uses up the terms.
  void add_all(double* terms, std::size_t count);
  void add_product(double a, double b);
  void clear();

  double rounded() { return sum_.rounded() + not_finite_; }
  /// Replaces `parts` by the few doubles whose exact sum this is, and clears it.
  void move_to(std::vector<double>& parts);

 private:
  WideSum sum_;
  double not_finite_ = 0;
};

/// Sets `high` to the rounded products, and `low` to what they lack. `high` may be `a`.
void multiply_exactly(const double* a, const double* b, std::size_t count, double* high,
                      double* low);

Range range_of(const double* values, std::size_t count);

/// Copies the values that are not NaN, and returns how many those are.
std::size_t copy_numbers(const double* values, std::size_t count, double* out);

}  // namespace spt::zonal
