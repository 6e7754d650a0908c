// The cells to fill in one band, split into voids that the stencil does not join. Each is solved on
// its own, from the known cells next to it.
#pragma once

#include "core/fill/solver.h"
#include "core/fill/void.h"

namespace spt::fill {

class Voids {
 public:
  /// `chosen` is a part of `missing`, as chosen_cells() gives it, and some cell is not missing.
  /// `aspects` are those of a Problem for the whole raster, and outlive this. Without a tension,
  /// each void chooses its own.
  Voids(const Runs& missing, Runs chosen, std::optional<double> tension,
        std::span<const double> aspects);

  /// The known cells around the voids. The caller sets their values before solving.
  const Cells& rim() const { return rim_; }
  /// The results.
  const Cells& filled() const { return filled_; }

  std::size_t size() const { return parts_.size(); }
  /// With the rim.
  Bounds window(std::size_t index) const;
  /// Whether the void is so small that factoring beats multigrid.
  bool is_direct(std::size_t index) const;
  /// Whether it covers so little of its window that it is solved as a list of cells.
  bool is_thin(std::size_t index) const;
  /// What solve_on() needs of the host, if that is the machine too.
  double bytes_needed(std::size_t index) const;

  // Different voids may be solved at the same time. Without a tolerance, each takes the default for
  // its own rim.
  void solve_directly(std::size_t index) const;
  Convergence solve_on(Machine& machine, std::size_t index, std::optional<double> tolerance,
                       unsigned threads, const Progress& progress) const;

 private:
  Void void_at(std::size_t index) const {
    return {parts_[index], window(index), rim_, tension_, aspects_};
  }
  void store(std::size_t index, const Void& hole, std::span<const double> reduced) const;

  std::optional<double> tension_;
  std::span<const double> aspects_;
  Cells filled_;
  Parts parts_;
  Cells rim_;
};

}  // namespace spt::fill
