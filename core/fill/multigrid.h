// Multigrid on a whole rectangle.
#pragma once

#include <optional>
#include <vector>

#include "core/fill/cholesky.h"
#include "core/fill/problem.h"
#include "core/fill/system.h"

namespace spt::fill {

class Multigrid final : public System {
 public:
  /// What the constructor allocates, and the result. It reads no cell.
  static double host_bytes_needed(const Problem& problem);

  Multigrid(Machine& machine, const Problem& problem);

  const Level<Diamond>& finest() const { return finest_; }

  void find_residual() override;
  void multiply(const double* vector, double* out) override;
  void cycle(const double* right_side, double* out) override;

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
  std::shared_ptr<void> absent_runs_;
  Level<Diamond> finest_;
  std::vector<Coarse> coarse_;  ///< At least one.
  double* scratch_ = nullptr;
  double* aspects_ = nullptr;
  SampleRows data_;
  SampleRows ties_;
  std::optional<Cholesky> coarsest_;
};

}  // namespace spt::fill
