// One void with the known cells around it, in a window of its own.
#pragma once

#include "core/fill/problem.h"
#include "core/fill/runs.h"

namespace spt::fill {

class Void {
 public:
  /// How far from a void of that many cells its ground is looked at, in steps along rows and
  /// columns.
  static int rim_depth(std::optional<double> tension, std::size_t cells);
  /// These bound it when no tension is given.
  static constexpr int kShallowestRim = 3;
  static constexpr int kDeepestRim = 12;

  /// `window` holds the runs and their rim, and `known` has that rim. `aspects` are the whole
  /// raster's. Without a tension, it chooses one, and leaves cliffs and spikes out of the rim.
  Void(std::span<const Run> runs, const Bounds& window, const Cells& known,
       std::optional<double> tension, std::span<const double> aspects);

  const Runs& unknowns() const { return unknowns_; }
  /// Without its cells.
  Problem outline() const;
  /// As Problem::cells.
  void write_cells(double* cells) const;
  /// Its couplings to known cells are zero, and make `right_side`.
  Equation equation_at(int x, int y, double& right_side) const;
  /// The result for a cell, from the solver's.
  double finished(double value) const { return std::clamp(value, limits_.min, limits_.max); }

 private:
  /// kAbsent unless it is in the rim.
  double known_at(int x, int y) const;
  bool touches(int x, int y) const;
  std::vector<double> steps_in(const Runs& cells) const;
  bool has_steady_slopes() const;
  double step_beyond(int x, int y, Offset to) const;
  void add_spike(Offset start, double limit, std::vector<std::size_t>& dropped) const;
  bool drop_cliffs(const Runs& edge, double usual);
  double suit_to_ground(const Bounds& window, const Runs& raster);

  Runs unknowns_;
  Runs rim_;
  std::vector<double> rim_values_;
  std::span<const double> aspects_;
  double tension_;
  Range values_;  ///< Of the cells that the stencil reaches.
  Range limits_ = {-kInfinity, kInfinity};
};

}  // namespace spt::fill
