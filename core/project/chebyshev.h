// Polynomials that stand in for a smooth map over a box (Trefethen, Approximation Theory and
// Approximation Practice, chapters 3 and 8). u and v run from -1 to 1 across the box.
#pragma once

#include <array>
#include <numbers>

#include "core/common/box.h"

namespace spt::project {

/// The interpolant through `kSide` x `kSide` Chebyshev points. Those include the box's edges and
/// corners, so any straight tear through the box runs between two of them.
template <std::size_t kSide>
class ChebyshevSeries {
 public:
  static constexpr std::size_t kNodes = kSide * kSide;
  using Values = std::array<double, kNodes>;

  /// Fills `x` and `y` with the nodes of `box`.
  static void nodes_of(const Box& box, double* x, double* y) {
    for (std::size_t i = 0; i < kNodes; ++i) {
      x[i] = std::lerp(box.x.min, box.x.max, (1 + cosine(i / kSide)) / 2);
      y[i] = std::lerp(box.y.min, box.y.max, (1 + cosine(i % kSide)) / 2);
    }
  }

  /// Interpolates `values`, which belong to those nodes, less `offset`. An offset near the values
  /// keeps the rounding small.
  ChebyshevSeries(const double* values, double offset) {
    static const Values kAnalysis = analysis();
    for (std::size_t i = 0; i < kNodes; ++i) terms_[i] = values[i] - offset;
    terms_ = along_both_axes(kAnalysis, terms_);
  }

  /// The sum of the magnitudes of the terms T_i(u) T_j(v) for which chosen(i, j). No T exceeds 1,
  /// so this bounds what those terms add anywhere in the box.
  double magnitude(auto chosen) const {
    double sum = 0;
    for (std::size_t i = 0; i < kNodes; ++i)
      sum += chosen(i / kSide, i % kSide) ? std::abs(terms_[i]) : 0;
    return sum;
  }

  /// Leaves out the terms with i + j above `kDegree`, and writes the factors of the rest as powers
  /// u^i v^j, in the order of Horner's rule: i falls, and within each i, j falls.
  template <std::size_t kDegree, typename Factor>
  void to_powers(Factor (&factors)[(kDegree + 1) * (kDegree + 2) / 2]) const {
    static const Values kExpansion = expansion();
    Values kept = terms_;
    for (std::size_t i = 0; i < kNodes; ++i)
      kept[i] = i / kSide + i % kSide > kDegree ? 0 : kept[i];
    const Values powers = along_both_axes(kExpansion, kept);
    Factor* out = factors;
    for (std::size_t i = kDegree + 1; i-- > 0;) {
      for (std::size_t j = kDegree - i + 1; j-- > 0;)
        *out++ = static_cast<Factor>(powers[i * kSide + j]);
    }
  }

 private:
  static constexpr std::size_t kLast = kSide - 1;

  /// cos(pi k / kLast)
  static double cosine(std::size_t k) {
    static const auto kTable = [] {
      std::array<double, 2 * kLast> table{};
      for (std::size_t i = 0; i < table.size(); ++i)
        table[i] = std::cos(std::numbers::pi * static_cast<double>(i) / kLast);
      return table;
    }();
    return kTable[k % kTable.size()];
  }

  /// The discrete cosine transform, from values at the nodes to factors of T_i.
  static Values analysis() {
    const auto weight = [](std::size_t k) { return k % kLast == 0 ? 0.5 : 1.0; };
    Values matrix{};
    for (std::size_t i = 0; i < kNodes; ++i)
      matrix[i] =
          2 * weight(i / kSide) * weight(i % kSide) * cosine(i / kSide * (i % kSide)) / kLast;
    return matrix;
  }

  /// From factors of T_n to factors of powers, by T_n = 2 u T_(n-1) - T_(n-2).
  static Values expansion() {
    Values matrix{};
    matrix[0] = matrix[kSide + 1] = 1;
    for (std::size_t n = 2; n < kSide; ++n) {
      for (std::size_t power = 0; power <= n; ++power) {
        matrix[power * kSide + n] = (power > 0 ? 2 * matrix[(power - 1) * kSide + n - 1] : 0) -
                                    matrix[power * kSide + n - 2];
      }
    }
    return matrix;
  }

  static Values along_both_axes(const Values& matrix, Values values) {
    for (int axis = 0; axis < 2; ++axis) {
      Values transposed{};
      for (std::size_t i = 0; i < kNodes; ++i) {
        for (std::size_t k = 0; k < kSide; ++k)
          transposed[i] += matrix[i / kSide * kSide + k] * values[i % kSide * kSide + k];
      }
      values = transposed;
    }
    return values;
  }

  Values terms_{};
};

}  // namespace spt::project
