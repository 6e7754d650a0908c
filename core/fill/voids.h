// The cells to fill in one band, split into voids that the stencil does not join. Each is solved on
// its own, from the known cells next to it.
#pragma once

#include "core/fill/runs.h"
#include "core/fill/solver.h"

namespace spt::fill {

/// A value for each cell of a set.
struct Cells {
  explicit Cells(Runs set);

  double* of(const Run& run) const { return values.get() + run.first; }

  Runs runs;
  std::shared_ptr<double[]> values;
};

class Voids {
 public:
  /// `chosen` is a part of `missing`, as chosen_cells() gives it, and some cell is not missing.
  /// `aspects` are those of a Problem for the whole raster, and outlive this.
  Voids(const Runs& missing, Runs chosen, double tension, std::span<const double> aspects);

  /// The known cells within the stencil's reach. The caller sets their values before solving.
  const Cells& rim() const { return rim_; }
  /// The results.
  const Cells& filled() const { return filled_; }

  std::size_t size() const { return parts_.size(); }
  /// With the rim.
  Bounds window(std::size_t index) const;
  /// Whether the void is so small, or so thin for its window, that factoring beats multigrid.
  bool is_direct(std::size_t index) const;
  /// The size of a void's problem, without its cells.
  Problem outline(std::size_t index) const;

  // Different voids may be solved at the same time. Without a tolerance, each takes the default for
  // its own rim.
  void solve_directly(std::size_t index) const;
  Convergence solve_on(Machine& machine, std::size_t index, std::optional<double> tolerance,
                       const Progress& progress) const;

 private:
  Range rim_values(std::span<const Run> runs) const;
  double finished(double value, const Range& rim) const;

  double tension_;
  int reach_;
  std::span<const double> aspects_;
  Cells rim_;
  Cells filled_;
  Parts parts_;
};

}  // namespace spt::fill
