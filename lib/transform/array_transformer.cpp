#include "lib/transform/array_transformer.h"

#include <cstring>

#include "core/common/parallel.h"
#include "core/common/portable.h"

namespace spt {
namespace {

using project::PointArrays;
using Kind = Transformation::Kind;

// This many points are copied and then transformed in place, while they are in the first level of
// the cache.
constexpr std::size_t kBatchPoints = 1024;
// One task covers a huge page of each array, so two threads seldom fault on the same one.
constexpr std::size_t kTaskPoints = std::size_t{1} << 18;
// PROJ is about 25 times slower, so smaller inputs are worth sharing between threads.
constexpr std::size_t kProjTaskPoints = std::size_t{1} << 13;
// Each thread that feeds the GPU pins its own buffers, which must be worth it.
constexpr std::size_t kGpuTaskPoints = std::size_t{1} << 21;
// This many points are brought from the GPU at once, for the cores to transform.
constexpr std::size_t kFetchedPoints = std::size_t{1} << 22;
// This many take the GPU a few milliseconds, between two reports of progress.
constexpr std::size_t kLaunchPoints = std::size_t{1} << 28;
constexpr std::size_t kSampledPoints = 4096;
// A GPU gets the charts for the extent of this many samples, if each chart serves this many points.
constexpr std::size_t kPointsForCharts = std::size_t{1} << 18;
constexpr std::size_t kPointsForAChart = 1024;

Box extent_in_host_memory(const PointArrays& points, std::size_t step, unsigned threads) {
  const std::size_t task_points = kTaskPoints * step;
  std::vector<Box> parts(divide_up(points.count, task_points));
  parallel_for(parts.size(), threads, [&](std::size_t task, unsigned) {
    const PointArrays part = points.part(task * task_points, task_points);
    Box extent;
    for (std::size_t i = 0; i < part.count; i += step) {
      if (const Point point = {part.x[i], part.y[i]}; is_finite(point)) extent.add(point);
    }
    parts[task] = extent;
  });
  Box extent;
  for (const Box& part : parts) extent.add(part);
  return extent;
}

void copy_and_transform(const PointArrays& points, const project::Transformer& transform) {
  std::memmove(points.out_x, points.x, points.count * sizeof(double));
  std::memmove(points.out_y, points.y, points.count * sizeof(double));
  transform(points.out_x, points.out_y, points.count);
}

void blank_non_finite(double* x, double* y, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if (!is_finite({x[i], y[i]})) x[i] = y[i] = kNaN;
  }
}

}  // namespace

Flags TransformOptions::flags() {
  return joined({{{"-s_srs", "", "", into(source_crs)}, {"-t_srs", "", "", into(target_crs)}},
                 picked(resources.flags(), {{"-device"}, {"-threads"}})});
}

ArrayTransformer::ArrayTransformer(const TransformOptions& options)
    : device_(options.resources.device),
      threads_(options.resources.thread_count()),
      pair_(parse_crs(options.source_crs, "-s_srs"), parse_crs(options.target_crs, "-t_srs"),
            CrsPair::Checks::often) {
  DeviceChoice{device_}.confirm();
}

Transformation ArrayTransformer::choose(std::size_t count,
                                        const std::function<Box(std::size_t)>& extent_of) {
  Box extent;
  if (!pair_.varies_with_place()) extent = extent_of(divide_up(count, kSampledPoints));
  if (extent.empty()) extent = extent_of(1);
  if (extent.empty()) return {};
  const std::lock_guard lock(choosing_);
  return pair_.choose(extent);
}

void ArrayTransformer::run_on_cores(const Transformation& way, const PointArrays& points,
                                    const Progress& progress) const {
  const bool is_slow =
      way.kind == Kind::proj && (!way.atlas || points.count < threads_ * kTaskPoints);
  const std::size_t task_points = is_slow ? kProjTaskPoints : kTaskPoints;
  std::vector<project::Transformer> transformers(threads_);
  parallel_for(divide_up(points.count, task_points), threads_,
               [&](std::size_t task, unsigned thread) {
                 if (thread == 0) progress(fraction(task * task_points, points.count));
                 project::Transformer& transform = transformers[thread];
                 if (!transform)
                   transform = way.kind == Kind::none ? blank_non_finite : way.make_transformer();
                 const PointArrays part = points.part(task * task_points, task_points);
                 for (std::size_t first = 0; first < part.count; first += kBatchPoints)
                   copy_and_transform(part.part(first, kBatchPoints), transform);
               });
}

void ArrayTransformer::send_to_gpu(const Transformation& way, const PointArrays& points,
                                   const Progress& progress) const {
  std::vector<std::unique_ptr<cuda::PointWorker>> workers(threads_);
  parallel_for(divide_up(points.count, kGpuTaskPoints), threads_,
               [&](std::size_t task, unsigned thread) {
                 if (thread == 0) progress(fraction(task * kGpuTaskPoints, points.count));
                 if (!workers[thread]) workers[thread] = cuda::make_point_worker();
                 workers[thread]->transform_for_host(
                     way.pipeline, points.part(task * kGpuTaskPoints, kGpuTaskPoints));
               });
}

void ArrayTransformer::fetch_to_cores(cuda::PointWorker& worker, const Transformation& way,
                                      const PointArrays& points, const Progress& progress) const {
  std::vector<double> x(std::min(points.count, kFetchedPoints));
  std::vector<double> y(x.size());
  for (std::size_t first = 0; first < points.count; first += kFetchedPoints) {
    const PointArrays part = points.part(first, kFetchedPoints);
    worker.copy_to_host(x.data(), part.x, part.count);
    worker.copy_to_host(y.data(), part.y, part.count);
    run_on_cores(way, {part.count, x.data(), y.data(), x.data(), y.data()},
                 part_of(progress, fraction(first, points.count),
                         fraction(first + part.count, points.count)));
    worker.copy_from_host(part.out_x, x.data(), part.count);
    worker.copy_from_host(part.out_y, y.data(), part.count);
  }
}

// These points would have to cross the bus twice, so -device auto leaves them to the cores.
void ArrayTransformer::run_in_host_memory(const PointArrays& points, const Progress& progress) {
  progress(0);
  const Transformation way = choose(points.count, [&](std::size_t step) {
    return extent_in_host_memory(points, step, threads_);
  });
  DeviceChoice(way.kind == Kind::native ? device_ : Device::cpu)
      .run([&] { send_to_gpu(way, points, progress); },
           [&] { run_on_cores(way, points, progress); }, nullptr);
  progress(1);
}

void ArrayTransformer::run_in_gpu_memory(const PointArrays& points, void* stream,
                                         const Progress& progress) {
  progress(0);
  const std::lock_guard lock(using_worker_);
  const auto work = [&] {
    // Only work that ends well hands the worker back.
    auto worker = worker_ ? std::move(worker_) : cuda::make_point_worker();
    worker->accept(points, stream);
    const Transformation way =
        choose(points.count, [&](std::size_t step) { return worker->extent(points, step); });
    project::Excerpt charts;
    // Points outside a sampled extent are among the few that the host does.
    const bool is_charted =
        device_ != Device::cpu && way.atlas &&
        way.atlas->copy_charts(worker->extent(points, divide_up(points.count, kPointsForCharts)),
                               divide_up(points.count, kPointsForAChart),
                               project::Atlas::Gaps::allow, charts);
    if (device_ == Device::cpu || (way.kind == Kind::proj && !is_charted)) {
      fetch_to_cores(*worker, way, points, progress);
    } else {
      for (std::size_t first = 0; first < points.count; first += kLaunchPoints) {
        progress(fraction(first, points.count));
        const PointArrays part = points.part(first, kLaunchPoints);
        if (!is_charted) {
          worker->transform(way.pipeline, part);
          continue;
        }
        const Progress here =
            part_of(progress, fraction(first, points.count), fraction(first, points.count));
        worker->transform(charts, part,
                          [&](const PointArrays& rest) { run_on_cores(way, rest, here); });
      }
    }
    worker_ = std::move(worker);
  };
  explaining_gpu_failure(work, "Give arrays in host memory");
  progress(1);
}

}  // namespace spt
