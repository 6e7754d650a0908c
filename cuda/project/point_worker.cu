#include <cstring>

#include "cuda/project/point.cuh"
#include "cuda/project/point_worker.h"
#include "cuda/runtime/callers_arrays.h"
#include "cuda/runtime/device.h"
#include "cuda/runtime/warp.cuh"

namespace spt::cuda {
namespace {

using project::PointArrays;

constexpr std::size_t kStagedPoints = std::size_t{1} << 17;
constexpr std::size_t kPointsOfAThread = 4;
constexpr std::size_t kMeasuringWarps = 8192;
static_assert(kMeasuringWarps * sizeof(Box) <= kStagedPoints * sizeof(double));

struct Transforming {
  project::Pipeline pipeline;
  PointArrays points;
};

template <bool kTransverseOnly>
__global__ void __launch_bounds__(kBlockThreads, kTransverseOnly ? 8 : 4)
    transform_points(const __grid_constant__ Transforming job) {
  const PointArrays& points = job.points;
  const std::size_t threads = std::size_t{gridDim.x} * kBlockThreads;
  for (std::size_t i = warp::thread_number(); i < points.count; i += threads) {
    const Point image = project_point<kTransverseOnly>(job.pipeline, {points.x[i], points.y[i]});
    const bool valid = isfinite(image.x) && isfinite(image.y);
    points.out_x[i] = valid ? image.x : kNaN;
    points.out_y[i] = valid ? image.y : kNaN;
  }
}

/// Points that no chart holds, on their way to the host and back.
struct Strays {
  std::uint32_t* bits;        ///< One for each point of the job, set until it is taken.
  unsigned long long* count;  ///< Goes on beyond kStagedPoints.
  std::size_t* places;
  double* x;
  double* y;
};

struct Charting {
  project::ChartTree charts;
  std::size_t chart_count;
  PointArrays points;
  Strays strays;
};

// Points in no order make a warp read several charts at once. Global memory serves those one after
// another, and shared memory together, if their terms lie in different banks.
struct PaddedChart {
  project::Chart chart;
  double unused;
};
constexpr std::size_t kChartWords = sizeof(project::Chart) / sizeof(double);
constexpr std::size_t kPaddedWords = sizeof(PaddedChart) / sizeof(double);
static_assert(kPaddedWords % 2 == 1);
constexpr std::size_t kSharedCharts = 24;
constexpr std::size_t kChartedPointsOfAThread = 32;  ///< Enough to repay the copying of charts.

// A stray is copied as it is.
template <bool kSharesCharts>
__global__ void __launch_bounds__(kBlockThreads)
    chart_points(const __grid_constant__ Charting job) {
  __shared__ double words[kSharesCharts ? kSharedCharts * kPaddedWords : 1];
  if constexpr (kSharesCharts) {
    const auto* stored = reinterpret_cast<const double*>(job.charts.charts);
    for (unsigned i = threadIdx.x; i < job.chart_count * kChartWords; i += kBlockThreads)
      words[i / kChartWords * kPaddedWords + i % kChartWords] = stored[i];
    __syncthreads();
  }
  const auto* shared = reinterpret_cast<const PaddedChart*>(words);
  const PointArrays& points = job.points;
  const std::size_t threads = std::size_t{gridDim.x} * kBlockThreads;
  for (std::size_t i = warp::thread_number(); i - warp::lane() < points.count; i += threads) {
    bool is_stray = false;
    if (i < points.count) {
      Point point = {points.x[i], points.y[i]};
      const project::Chart* chart = job.charts.find(point);
      is_stray = chart == nullptr;
      if (!is_stray) {
        project::scalar::transform(kSharesCharts ? shared[chart - job.charts.charts].chart : *chart,
                                   point.x, point.y);
      }
      points.out_x[i] = point.x;
      points.out_y[i] = point.y;
    }
    const unsigned strays = warp::vote(is_stray);
    if (warp::lane() == 0) job.strays.bits[i / kWarpSize] = strays;
  }
}

__global__ void __launch_bounds__(kBlockThreads) take_strays(const Charting job) {
  const std::size_t word = warp::thread_number();
  if (word * kWarpSize >= job.points.count) return;
  const Strays& strays = job.strays;
  for (std::uint32_t& bits = strays.bits[word]; bits != 0; bits &= bits - 1) {
    const unsigned long long slot = atomicAdd(strays.count, 1ULL);
    if (slot >= kStagedPoints) return;
    const std::size_t i = strays.places[slot] =
        word * kWarpSize + __ffs(static_cast<int>(bits)) - 1;
    strays.x[slot] = job.points.out_x[i];
    strays.y[slot] = job.points.out_y[i];
  }
}

__global__ void __launch_bounds__(kBlockThreads) return_strays(const Charting job) {
  const Strays& strays = job.strays;
  const std::size_t slot = warp::thread_number();
  if (slot >= lesser<std::size_t>(*strays.count, kStagedPoints)) return;
  job.points.out_x[strays.places[slot]] = strays.x[slot];
  job.points.out_y[strays.places[slot]] = strays.y[slot];
}

struct Measuring {
  PointArrays points;
  std::size_t step;
  Box* boxes;  ///< One for each warp.
};

__device__ Box united(const Box& a, const Box& b) {
  return {{lesser(a.x.min, b.x.min), greater(a.x.max, b.x.max)},
          {lesser(a.y.min, b.y.min), greater(a.y.max, b.y.max)}};
}

__global__ void __launch_bounds__(kBlockThreads) measure_points(const Measuring job) {
  Box box;
  for (std::size_t i = warp::thread_number() * job.step; i < job.points.count;
       i += kMeasuringWarps * kWarpSize * job.step) {
    const double x = job.points.x[i];
    const double y = job.points.y[i];
    if (isfinite(x) && isfinite(y)) box = united(box, {{x, x}, {y, y}});
  }
  box = warp::reduce(box, [](const Box& a, const Box& b) { return united(a, b); });
  if (warp::lane() == 0) job.boxes[warp::number()] = box;
}

class GpuPointWorker : public PointWorker {
 public:
  GpuPointWorker() : launcher_(kStagedPoints * sizeof(double), false) {
    scratch_.reserved<double>(2 * kStagedPoints);
  }

  void accept(const PointArrays& points, void* stream) override {
    for (const double* array :
         std::array<const double*, 4>{points.x, points.y, points.out_x, points.out_y}) {
      require_on_gpu(array);
      require_on_gpu(array + points.count - 1);
    }
    wait_for_callers(stream);
  }

  Box extent(const PointArrays& points, std::size_t step) override {
    const std::size_t warps =
        std::min(kMeasuringWarps, divide_up<std::size_t>(points.count, step * kWarpSize));
    launcher_.call(measure_points, warps * kWarpSize, Measuring{points, step, scratch_.as<Box>()});
    const auto* boxes =
        reinterpret_cast<const Box*>(launcher_.download(scratch_.as<Box>(), warps * sizeof(Box)));
    Box all;
    for (const Box& box : std::span(boxes, warps)) all.add(box);
    return all;
  }

  void transform(const project::Pipeline& pipeline, const PointArrays& points) override {
    launch(pipeline, points);
    launcher_.wait();
  }

  void transform(const project::Excerpt& charts, const PointArrays& points,
                 const std::function<void(const PointArrays&)>& rest) override {
    const std::size_t words = divide_up<std::size_t>(points.count, kWarpSize);
    auto* places = stray_places_.reserved<std::size_t>(kStagedPoints + 1);
    const Charting job = {
        {uploaded(charts.forks, forks_), uploaded(charts.charts, charts_), charts.root},
        charts.charts.size(),
        points,
        {stray_bits_.reserved<std::uint32_t>(words),
         reinterpret_cast<unsigned long long*>(places + kStagedPoints), places,
         scratch_.as<double>(), scratch_.as<double>() + kStagedPoints}};
    launcher_.call(job.chart_count <= kSharedCharts ? chart_points<true> : chart_points<false>,
                   divide_up(points.count, kChartedPointsOfAThread), job);
    std::vector<double> x;
    std::vector<double> y;
    for (std::size_t count = kStagedPoints; count == kStagedPoints;) {
      launcher_.zero(job.strays.count, sizeof *job.strays.count);
      launcher_.call(take_strays, words, job);
      count = std::min<std::size_t>(launcher_.fetch(job.strays.count), kStagedPoints);
      if (count == 0) return;
      x.resize(count);
      y.resize(count);
      copy_to_host(x.data(), job.strays.x, count);
      copy_to_host(y.data(), job.strays.y, count);
      rest({count, x.data(), y.data(), x.data(), y.data()});
      copy_from_host(job.strays.x, x.data(), count);
      copy_from_host(job.strays.y, y.data(), count);
      launcher_.call(return_strays, count, job);
    }
    launcher_.wait();
  }

  void transform_for_host(const project::Pipeline& pipeline, const PointArrays& points) override {
    auto* x = scratch_.as<double>();
    double* y = x + kStagedPoints;
    for (std::size_t first = 0; first < points.count; first += kStagedPoints) {
      const PointArrays part = points.part(first, kStagedPoints);
      launcher_.upload(x, part.x, part.count * sizeof(double));
      launcher_.upload(y, part.y, part.count * sizeof(double));
      launch(pipeline, {part.count, x, y, x, y});
      copy_to_host(part.out_x, x, part.count);
      copy_to_host(part.out_y, y, part.count);
    }
  }

  void copy_to_host(double* host, const double* values, std::size_t count) override {
    for (std::size_t first = 0; first < count; first += kStagedPoints) {
      const std::size_t bytes = std::min(kStagedPoints, count - first) * sizeof(double);
      std::memcpy(host + first, launcher_.download(values + first, bytes), bytes);
    }
  }

  void copy_from_host(double* values, const double* host, std::size_t count) override {
    launcher_.upload(values, host, count * sizeof(double));
    launcher_.wait();
  }

 private:
  void launch(const project::Pipeline& pipeline, const PointArrays& points) {
    launcher_.call(
        is_only_transverse_mercator(pipeline) ? transform_points<true> : transform_points<false>,
        divide_up(points.count, kPointsOfAThread), Transforming{pipeline, points});
  }

  template <typename T>
  const T* uploaded(const std::vector<T>& values, DeviceMemory& memory) {
    if (values.empty()) return nullptr;
    launcher_.upload(memory.reserved<T>(values.size()), values.data(), values.size() * sizeof(T));
    return memory.as<T>();
  }

  DeviceMemory forks_;
  DeviceMemory charts_;
  DeviceMemory stray_bits_;
  DeviceMemory stray_places_;  ///< With their count at the end.
  DeviceMemory scratch_;
  Launcher launcher_;
};

}  // namespace

std::unique_ptr<PointWorker> make_point_worker() {
  start().get();
  return std::make_unique<GpuPointWorker>();
}

}  // namespace spt::cuda
