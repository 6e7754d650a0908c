// Steps on whole vectors. Sums are taken in one fixed order, so their bits depend neither on the
// device nor on the number of threads.
#pragma once

#include "core/fill/level.h"

namespace spt::fill {

inline Extent extent_of_vector(std::ptrdiff_t size) {
  return {static_cast<int>(size / kVectorLine), kVectorLine};
}

struct Clear {
  std::ptrdiff_t size;
  double* target;
  double value = 0;

  Extent extent() const { return extent_of_vector(size); }
  SPT_PORTABLE void operator()(int line, int place) const {
    target[std::ptrdiff_t{line} * kVectorLine + place] = value;
  }
};

/// target = kept * target + added * source.
struct Combine {
  std::ptrdiff_t size;
  double kept;
  double* target;
  double added;
  const double* source;

  Extent extent() const { return extent_of_vector(size); }
  SPT_PORTABLE void operator()(int line, int place) const {
    const std::ptrdiff_t i = std::ptrdiff_t{line} * kVectorLine + place;
    target[i] = kept * target[i] + added * source[i];
  }
};

struct Totals {
  double sum = 0;
  double largest = 0;

  SPT_PORTABLE void add(const Totals& other) {
    sum += other.sum;
    largest = greater(largest, other.largest);
  }
};

/// Each line of a vector is folded into this many totals.
inline constexpr int kFoldWidth = 32;

enum class Comparison {
  product,   ///< The sum of a b, and the largest |b|.
  distance,  ///< The sum of |a - b|, and the largest.
};

struct Compare {
  std::ptrdiff_t size;
  Comparison comparison;
  const double* a;
  const double* b;
  Totals* out;

  Extent extent() const { return {extent_of_vector(size).lines, kFoldWidth}; }
  SPT_PORTABLE void operator()(int line, int place) const {
    Totals totals;
    SPT_UNROLL
    for (int k = 0; k < kVectorLine; k += kFoldWidth) {
      const std::ptrdiff_t i = std::ptrdiff_t{line} * kVectorLine + k + place;
      const double part = comparison == Comparison::product ? b[i] : a[i] - b[i];
      const double magnitude = greater(part, -part);
      totals.add({comparison == Comparison::product ? a[i] * part : magnitude, magnitude});
    }
    out[std::ptrdiff_t{line} * kFoldWidth + place] = totals;
  }
};

struct Fold {
  std::ptrdiff_t count;
  const Totals* in;
  Totals* out;

  Extent extent() const {
    return {static_cast<int>(divide_up<std::ptrdiff_t>(count, kVectorLine)), kFoldWidth};
  }
  SPT_PORTABLE void operator()(int line, int place) const {
    const std::ptrdiff_t first = std::ptrdiff_t{line} * kVectorLine;
    Totals totals;
    for (std::ptrdiff_t i = first + place; i < lesser(count, first + kVectorLine); i += kFoldWidth)
      totals.add(in[i]);
    out[std::ptrdiff_t{line} * kFoldWidth + place] = totals;
  }
};

}  // namespace spt::fill
