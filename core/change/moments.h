// Weighted, centred moments of several variables, which can be merged.
#pragma once

#include <cstddef>
#include <vector>

namespace spt::change {

class Moments {
 public:
  explicit Moments(std::size_t variables);

  /// Adds a block of samples x with weights w. `sum(i, j)`, for j <= i <= variables(), is that of
  /// w z[i] z[j], where z is x - shift followed by a 1. Digits are lost unless the shift lies among
  /// the samples.
  template <typename Sum>
  void add_sums(const double* shift, Sum sum) {
    const std::size_t last = variables();
    const double added = sum(last, last);
    if (!(added > 0)) return;
    add(
        shift, added, [&](std::size_t i) { return sum(last, i) / added; },
        [&](std::size_t i, std::size_t j, double offset) {
          return sum(i, j) - offset * sum(last, j);
        });
  }

  void merge(const Moments& other);

  std::size_t variables() const { return origin_.size(); }
  double weight() const { return weight_; }
  double mean(std::size_t i) const { return origin_[i] + offset_[i]; }
  std::vector<double> means() const;
  /// Divided by the sum of the weights.
  double covariance(std::size_t i, std::size_t j) const {
    return products_[i < j ? place(j, i) : place(i, j)] / weight_;
  }
  /// False after an overflow.
  bool is_finite() const;

  /// The greatest change of a covariance since `earlier`, in units of the two variables' earlier
  /// standard deviations. It is infinite if a constant has begun to vary.
  double change_since(const Moments& earlier) const;

 private:
  static std::size_t place(std::size_t i, std::size_t j) { return i * (i + 1) / 2 + j; }

  // The pairwise update of Chan, Golub and LeVeque (1979).
  template <typename Offset, typename Product>
  void add(const double* origin, double added, Offset offset_of, Product product_of) {
    if (weight_ == 0) origin_.assign(origin, origin + variables());
    const double share = added / (weight_ + added);
    for (std::size_t i = 0; i < variables(); ++i) {
      const double offset = offset_of(i);
      step_[i] = (origin[i] - origin_[i]) + (offset - offset_[i]);
      offset_[i] += step_[i] * share;
      const double between = step_[i] * (weight_ * share);
      double* row = &products_[place(i, 0)];
      for (std::size_t j = 0; j <= i; ++j) row[j] += product_of(i, j, offset) + between * step_[j];
    }
    weight_ += added;
  }

  double weight_ = 0;
  // A mean is kept in two parts, so that one far from zero is still known to a small share of the
  // spread.
  std::vector<double> origin_;
  std::vector<double> offset_;
  std::vector<double> products_;  ///< The lower triangle, row by row.
  std::vector<double> step_;      ///< Scratch for add().
};

}  // namespace spt::change
