// The steps of multigrid on a list of cells.
#pragma once

#include "core/fill/vector_steps.h"

namespace spt::fill {

/// Every row has the same number of entries, in slots. A slot holds one for each row in turn, and
/// an unused one is zero, in a column that no other thread writes.
struct SparseMatrix {
  int rows = 0;
  int slots = 0;
  int* columns = nullptr;
  double* values = nullptr;

  SPT_PORTABLE std::ptrdiff_t place(int row, int slot) const {
    return std::ptrdiff_t{slot} * rows + row;
  }
  SPT_PORTABLE double row_times(int row, int first_slot, const double* vector) const {
    double sum = 0;
    for (int slot = first_slot; slot < slots; ++slot)
      sum += values[place(row, slot)] * vector[columns[place(row, slot)]];
    return sum;
  }
};

/// out = base + factor * matrix * vector. `base` may be null, or `out`.
struct SparseProduct {
  const double* base;
  double factor;
  SparseMatrix matrix;
  const double* vector;
  double* out;

  Extent extent() const { return {divide_up(matrix.rows, kVectorLine), kVectorLine}; }
  SPT_PORTABLE void operator()(int line, int place) const {
    const int row = line * kVectorLine + place;
    if (row < matrix.rows)
      out[row] = (base != nullptr ? base[row] : 0) + factor * matrix.row_times(row, 0, vector);
  }
};

/// Gauss-Seidel on the rows of one colour. The first slot is the diagonal.
struct SparseSmooth {
  SparseMatrix matrix;
  const double* right_side;
  double* solution;
  int first;
  int end;

  Extent extent() const { return {divide_up(end - first, kVectorLine), kVectorLine}; }
  SPT_PORTABLE void operator()(int line, int place) const {
    const int row = first + line * kVectorLine + place;
    if (row < end)
      solution[row] = (right_side[row] - matrix.row_times(row, 1, solution)) / matrix.values[row];
  }
};

}  // namespace spt::fill
