// Measures the features of a lane's batches, and has the host repair those that need it.
#pragma once

#include "core/burn/backend.h"
#include "cuda/burn/measuring.h"

namespace spt::cuda {

class GpuMeasurer {
 public:
  /// If `take_runs` is set it gets the hits, and no canvas is drawn on.
  GpuMeasurer(Launcher& launcher, const burn::Tuning& tuning, burn::TakeRuns take_runs)
      : launcher_(launcher), most_deposits_(tuning.marks), take_runs_(std::move(take_runs)) {}

  /// The batch's ring arrays are filled. Adds to `repaired` as LaneReport says.
  void measure(const Batch& batch, const source::Repairs& repairs,
               std::vector<std::uint64_t>& repaired, const Checkpoint& checkpoint);

 private:
  struct Counts {
    unsigned long long deposits;
    unsigned long long impossible;
    unsigned long long runs;
  };

  void run(Measuring job, const Checkpoint& checkpoint);
  /// These two return false if the job's window has too many deposits, or runs.
  bool deposit(Measuring& job);
  bool emit(Measuring& job);
  template <typename T>
  std::vector<T> downloaded(const T* values, std::size_t count);
  Counts* counts() { return counts_.reserved<Counts>(1); }

  Launcher& launcher_;
  std::size_t most_deposits_;
  burn::TakeRuns take_runs_;
  std::size_t deposit_room_ = 0;
  std::size_t run_room_ = 0;
  DeviceMemory counts_;
  DeviceMemory states_;
  DeviceMemory impossible_;
  DeviceMemory deposits_;
  DeviceMemory sort_spare_;
  DeviceMemory sum_spare_;
  DeviceMemory runs_;
  DeviceMemory repaired_;
};

}  // namespace spt::cuda
