// A problem's matrix on a machine, and a symmetric multigrid V-cycle that nearly inverts it.
#pragma once

#include <optional>
#include <vector>

#include "core/fill/cholesky.h"
#include "core/fill/machine.h"
#include "core/fill/problem.h"

namespace spt::fill {

class Multigrid {
 public:
  /// Vectors of the finest level, for the caller's iteration. All but the first start at zero.
  struct Vectors {
    double* right_side;
    double* solution;
    double* residual;
    double* direction;
    double* product;
    double* comparison_space;
  };

  /// What the constructor allocates. It reads no cell.
  static std::size_t bytes_needed(const Problem& problem);

  Multigrid(Machine& machine, const Problem& problem);

  const Level<Diamond>& finest() const { return finest_; }
  const Vectors& vectors() const { return vectors_; }

  /// Sets `out` to an approximate solution for `right_side`.
  void cycle(const double* right_side, double* out);

 private:
  struct Coarse {
    Level<Square> level;
    Axis across;  ///< From the finer level to this.
    Axis down;
    double* right_side = nullptr;
    double* solution = nullptr;
  };

  /// Only chooses the levels.
  explicit Multigrid(const Problem& problem);
  /// Shares out the memory from `start` on, which may be null, and returns its size in bytes.
  std::size_t lay_out(const Problem& problem, double* start);
  void assemble(const Problem& problem);
  void factor_coarsest();
  void solve_coarsest();
  template <typename Shape>
  Transfer<Shape> transfer(const Level<Shape>& fine, std::size_t depth) const;
  template <typename Shape>
  void descend(const Level<Shape>& level, std::size_t depth, const double* right_side, double* out);

  Machine* machine_ = nullptr;
  std::shared_ptr<void> memory_;
  Level<Diamond> finest_;
  std::vector<Coarse> coarse_;  ///< At least one.
  Vectors vectors_{};
  double* scratch_ = nullptr;
  double* aspects_ = nullptr;
  Sample* samples_ = nullptr;
  std::size_t* row_starts_ = nullptr;
  std::optional<Cholesky> coarsest_;
};

}  // namespace spt::fill
