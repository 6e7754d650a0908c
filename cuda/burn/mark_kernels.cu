// Sorts marks and paints them.
#include <cub/device/device_radix_sort.cuh>

#include "cuda/burn/batch.h"
#include "cuda/runtime/warp.cuh"

namespace spt::cuda {
namespace {

/// A span of more pixels than this is painted by its whole warp.
constexpr int kWideSpan = 4;

struct Painting {
  Batch batch;
  burn::SortedMarks sorted;
};

__global__ void __launch_bounds__(kBlockThreads)
    paint_mark(const __grid_constant__ Painting painting) {
  const Batch& batch = painting.batch;
  const burn::Rings rings = batch.ring_view();
  const burn::MarkPainter<burn::CanvasAccumulator> painter = {
      batch.drawing, {batch.drawing, batch.canvas}, batch.window, rings, painting.sorted};
  burn::Span span;
  if (warp::thread_number() < painting.sorted.count)
    span = painter.visit(static_cast<std::uint32_t>(warp::thread_number()));
  const bool wide = span.end - span.first > kWideSpan;
  if (span.first < span.end && !wide) painter.paint(span);
  warp::work_together(wide, span, [&](const burn::Span& shared) {
    painter.paint(shared, {static_cast<int>(warp::lane()), static_cast<int>(kWarpSize)});
  });
}

}  // namespace

burn::SortedMarks sort_marks(Launcher& launcher, const MarkList& list, std::uint32_t count,
                             DeviceMemory& spare) {
  cub::DoubleBuffer<std::uint64_t> marks(list.marks, nullptr);
  cub::DoubleBuffer<std::uint32_t> slots(list.slots, nullptr);
  std::size_t work_bytes = 0;
  const auto sort = [&](void* work, std::uint32_t items) {
    launcher.call_library("sort on the GPU", [&](cudaStream_t stream) {
      return cub::DeviceRadixSort::SortPairs(work, work_bytes, marks, slots, items, 0,
                                             list.layout.bits(), stream);
    });
  };
  // Sized for a full list, so that it is allocated once.
  sort(nullptr, static_cast<std::uint32_t>(list.capacity));
  const std::size_t room = round_up<std::size_t>(list.capacity, 64);  // Aligns CUB's own space.
  const std::size_t copy_bytes = room * (sizeof *list.marks + sizeof *list.slots);
  spare.reserve(copy_bytes + work_bytes);
  spare.share_out(room, marks.d_buffers[1], slots.d_buffers[1]);
  sort(spare.as<void>(copy_bytes), count);
  return {list.layout, marks.Current(), count, slots.Current(), list.visits};
}

void paint_marks(Launcher& launcher, const Batch& batch, std::uint32_t count, DeviceMemory& spare) {
  if (count > 0)
    launcher.call(paint_mark, count,
                  Painting{batch, sort_marks(launcher, batch.marks, count, spare)});
}

}  // namespace spt::cuda
