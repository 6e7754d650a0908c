// Multigrid on a list of cells, for a void that covers little of its rectangle. It has the levels
// of multigrid.h, but only the coarse cells that reach an unknown. The host builds its matrices.
#pragma once

#include <optional>

#include "core/common/progress.h"
#include "core/fill/cholesky.h"
#include "core/fill/system.h"
#include "core/fill/void.h"

namespace spt::fill {

class SparseMultigrid final : public System {
 public:
  /// On the host, for the thinnest voids. Wide ones take two thirds of it.
  static constexpr double kBytesPerCell = 1000;
  static constexpr std::size_t kMostCells = 1 << 30;

  SparseMultigrid(Machine& machine, const Void& hole, unsigned threads, const Progress& progress);

  void find_residual() override;
  void multiply(const double* vector, double* out) override;
  void cycle(const double* right_side, double* out) override { descend(0, right_side, out); }

  /// For the void's cells in their order.
  std::vector<double> solution() const;

 private:
  struct Stage {
    std::array<int, Square::kColours + 1> colour_starts{};
    SparseMatrix matrix;
    // These lead from the finer level to this, and back.
    SparseMatrix restriction;
    SparseMatrix prolongation;
    double* right_side = nullptr;
    double* solution = nullptr;
  };

  template <typename Item>
  Item* allocate(std::size_t count);
  SparseMatrix upload(const SparseMatrix& matrix);
  void descend(std::size_t depth, const double* right_side, double* out);

  Machine& machine_;
  std::vector<std::shared_ptr<void>> memory_;
  std::vector<Stage> stages_;  ///< From the finest.
  std::vector<int> rows_;      ///< Of the finest matrix, for the void's cells in their order.
  double* scratch_ = nullptr;
  std::optional<Cholesky> coarsest_;
};

}  // namespace spt::fill
