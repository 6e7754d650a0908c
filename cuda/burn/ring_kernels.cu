// Orients rings and marks their edges.
#include "cuda/burn/batch.h"
#include "cuda/runtime/warp.cuh"

namespace spt::cuda {
namespace {

/// An edge that crosses more rows than this is marked by its whole warp.
constexpr double kTallEdge = 32;

__global__ void __launch_bounds__(kBlockThreads) orient_ring(const __grid_constant__ Batch batch) {
  if (warp::number() >= batch.part_count) return;
  const burn::Part part = batch.parts[warp::number()];
  if (!part.is_ring()) return;
  const Point* ring = batch.rings.points + part.first_point;
  burn::LowestVertex lowest;
  for (std::uint32_t i = warp::lane(); i + 1 < part.point_count; i += kWarpSize)
    lowest.add({ring[i], i, false});
  lowest = warp::reduce(lowest, [](burn::LowestVertex a, const burn::LowestVertex& b) {
    a.add(b);
    return a;
  });
  if (warp::lane() == 0)
    batch.rings.reversed[warp::number()] = burn::is_traversed_backwards(part, ring, lowest) ? 1 : 0;
}

__device__ __noinline__ void mark_share(const Batch& batch, std::uint32_t point,
                                        burn::Share share) {
  burn::draw_edge(batch.pen(batch.window), batch.ring_view(), batch.rings.part_of_point[point],
                  point, share);
}

__global__ void __launch_bounds__(kBlockThreads) mark_edge(const __grid_constant__ Batch batch) {
  const auto point = static_cast<std::uint32_t>(warp::thread_number());
  bool tall = false;
  if (point < batch.point_count) {
    const std::uint32_t part = batch.rings.part_of_point[point];
    if (batch.parts[part].is_ring() && batch.rings.dropped[batch.parts[part].unit] == 0) {
      const burn::Segment edge = batch.ring_view().edge(part, point, batch.drawing.grid.to_pixel);
      tall = fabs(edge.to.y - edge.from.y) > kTallEdge;
      if (!tall) mark_share(batch, point, {});
    }
  }
  warp::work_together(tall, point, [&](std::uint32_t shared) {
    mark_share(batch, shared, {static_cast<int>(warp::lane()), static_cast<int>(kWarpSize)});
  });
}

}  // namespace

void mark_rings(Launcher& launcher, const Batch& batch) {
  launcher.call(orient_ring, std::size_t{batch.part_count} * kWarpSize, batch);
  launcher.call(mark_edge, batch.point_count, batch);
}

}  // namespace spt::cuda
