// Decides where each problem is solved, and refuses one that fits nowhere.
#pragma once

#include "core/common/progress.h"
#include "core/fill/voids.h"
#include "lib/fill/options.h"
#include "lib/runtime/device.h"

namespace spt {

class Solvers {
 public:
  /// The arguments outlive it. With -device gpu, this starts CUDA.
  Solvers(const FillOptions& options, const Notify& notify);

  unsigned threads() const { return threads_; }
  /// The GPU's name, or empty if it has solved nothing.
  const std::string& gpu_used() const { return gpu_used_; }

  /// Throws if the host has less memory than that. `what` is the subject of "needs".
  void require_memory(double bytes, const std::string& what) const;
  /// Throws if no device could help, because even the result of so large a problem does not fit.
  void require_room_for(int width, int height) const;
  /// Says that problems of so many cells are coming. With -device auto, starts CUDA if they are
  /// worth it.
  void expect(double cells);
  /// With -device gpu, throws unless there is one, even if it has had nothing to do.
  void confirm_device() const { device_.confirm(); }

  /// Runs fill::solve() on the best device, with the tolerance of the options.
  fill::Convergence solve(const fill::Problem& problem, double* out, const Progress& progress);
  /// Fills every void. `subject` names the band in messages.
  fill::Convergence solve(const fill::Voids& voids, const std::string& subject,
                          const Progress& progress);

 private:
  using Work = std::function<fill::Convergence(fill::Machine&)>;
  fill::Convergence on_best_machine(double host_bytes, const std::string& what, const Work& work);

  const FillOptions& options_;
  const Notify& notify_;
  unsigned threads_;
  DeviceChoice device_;
  double expected_cells_ = 0;
  std::unique_ptr<fill::Machine> gpu_;
  std::string gpu_used_;
};

}  // namespace spt
