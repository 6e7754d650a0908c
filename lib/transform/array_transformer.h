// Transforms arrays of coordinates, by our own formulas where they do what PROJ would.
#pragma once

#include <mutex>

#include "core/common/progress.h"
#include "cuda/project/point_worker.h"
#include "lib/crs/transformation.h"
#include "lib/options/groups.h"
#include "lib/runtime/device.h"

namespace spt {

struct TransformOptions {
  std::string source_crs;
  std::string target_crs;
  ResourceOptions resources;

  // For parse_options().
  Flags flags();
  void finish() const {
    refuse_if(source_crs.empty() || target_crs.empty(), "Give both -s_srs and -t_srs");
  }
};

/// May be used by several threads at once. A point that cannot be transformed becomes NaN in both
/// coordinates.
class ArrayTransformer {
 public:
  explicit ArrayTransformer(const TransformOptions& options);

  void run_in_host_memory(const project::PointArrays& points, const Progress& progress);
  /// Starts after the work in `stream`, a cudaStream_t, and returns when its own is done.
  void run_in_gpu_memory(const project::PointArrays& points, void* stream,
                         const Progress& progress);

 private:
  /// `extent_of(step)` gives the extent of every step-th point.
  Transformation choose(std::size_t count, const std::function<Box(std::size_t)>& extent_of);
  void run_on_cores(const Transformation& way, const project::PointArrays& points,
                    const Progress& progress) const;
  void send_to_gpu(const Transformation& way, const project::PointArrays& points,
                   const Progress& progress) const;
  void fetch_to_cores(cuda::PointWorker& worker, const Transformation& way,
                      const project::PointArrays& points, const Progress& progress) const;

  Device device_;
  unsigned threads_;
  std::mutex choosing_;
  CrsPair pair_;
  std::mutex using_worker_;
  std::unique_ptr<cuda::PointWorker> worker_;  ///< For arrays on the GPU, once there were some.
};

}  // namespace spt
