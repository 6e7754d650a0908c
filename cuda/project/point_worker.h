// Work on arrays of coordinates. This needs no CUDA header, and exists in CPU-only builds too.
#pragma once

#include <memory>

#include "core/project/atlas.h"
#include "core/project/pipeline.h"
#include "core/project/point_arrays.h"

namespace spt::cuda {

/// Keeps a stream and its buffers from call to call. For one thread at a time. Arrays are in the
/// GPU's memory unless a method says otherwise, and each method returns when its work is done.
class PointWorker {
 public:
  virtual ~PointWorker() = default;

  /// Waits for the caller's CUDA stream. Throws UsageError unless the arrays are on our GPU.
  virtual void accept(const project::PointArrays& points, void* stream) = 0;
  /// Of every step-th input that is finite.
  virtual Box extent(const project::PointArrays& points, std::size_t step) = 0;
  /// A point that fails or is not finite becomes NaN in both coordinates.
  virtual void transform(const project::Pipeline& pipeline, const project::PointArrays& points) = 0;
  /// The same by charts. The few points that none of them holds are brought to `rest`, on the host.
  virtual void transform(const project::Excerpt& charts, const project::PointArrays& points,
                         const std::function<void(const project::PointArrays&)>& rest) = 0;
  /// The first of those for arrays in host memory.
  virtual void transform_for_host(const project::Pipeline& pipeline,
                                  const project::PointArrays& points) = 0;

  virtual void copy_to_host(double* host, const double* values, std::size_t count) = 0;
  virtual void copy_from_host(double* values, const double* host, std::size_t count) = 0;
};

/// Waits for start().
std::unique_ptr<PointWorker> make_point_worker();

}  // namespace spt::cuda
