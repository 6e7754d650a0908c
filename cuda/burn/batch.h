// What the burn's kernels receive: a batch of blocks in device memory, and where to draw them.
#pragma once

#include "core/burn/accumulator.h"
#include "core/burn/estimate.h"
#include "core/burn/polygon_rule.h"
#include "core/format/packed_layout.h"
#include "core/project/chart.h"
#include "cuda/runtime/launcher.h"
#include "cuda/runtime/queue.h"

namespace spt::cuda {

struct BlockTask {
  const std::uint32_t* chunk;           ///< The block's points, as stored.
  const std::uint32_t* starts;          ///< One bit for each point: set if it starts a part.
  const burn::PixelEstimate* estimate;  ///< May be null.
  project::ChartTree charts;            ///< If it has any, they stand for the drawing's pipeline.
  format::PointGrid grid;
  std::uint32_t point_count;
  std::uint32_t first_point;  ///< Counts through the batch's points.
  std::uint32_t first_part;   ///< Counts through the batch's parts.
  bool packed;
  bool count_failures;
};

/// The work of one warp.
struct StripTask {
  std::uint32_t block;
  std::uint32_t strip;
  std::uint32_t parts_before;  ///< The batch's parts that start before this strip.
};

/// A segment that is handed to other threads.
struct SegmentMessage {
  burn::Segment segment;
  std::uint32_t part;
  std::uint32_t point;
  std::uint64_t ends_traversal;  ///< A flag, so wide that no padding is left undefined.
};

struct Counters {
  unsigned long long failed_points;
  unsigned long long segments_sent;
  unsigned long long marks;
};

/// Marks in the order they were made. `count` goes on beyond `capacity`, to say how many there
/// would be.
struct MarkList {
  burn::MarkLayout layout;
  std::uint64_t* marks = nullptr;
  std::uint32_t* slots = nullptr;
  burn::Visit* visits = nullptr;  ///< Null without Z.
  std::uint64_t capacity = 0;
  unsigned long long* count = nullptr;

#ifdef __CUDACC__
  __device__ void add(std::uint32_t unit, int row, burn::MarkKind kind, std::int64_t column,
                      burn::Visit visit) const {
    const unsigned long long slot = atomicAdd(count, 1ULL);
    if (slot >= capacity) return;
    marks[slot] = layout.mark(unit, row, kind, column);
    slots[slot] = static_cast<std::uint32_t>(slot);
    if (visits != nullptr) visits[slot] = visit;
  }
  __device__ void add_stroke(std::uint32_t unit, int row, int first, int end) const {
    add(unit, row, burn::MarkKind::stroke_start, first, {});
    add(unit, row, burn::MarkKind::stroke_end, end, {});
  }
#endif
};

/// Scratch arrays that exist if the batch has rings.
struct RingArrays {
  Point* points = nullptr;  ///< In map coordinates.
  std::uint32_t* part_of_point = nullptr;
  std::uint8_t* reversed = nullptr;  ///< By part.
  std::uint8_t* dropped = nullptr;   ///< By unit: it has a vertex that cannot be drawn.
};

/// Parts and points are numbered through the whole batch.
struct Batch {
  burn::Drawing drawing;
  burn::Canvas canvas;
  Window window;
  const BlockTask* blocks = nullptr;
  const StripTask* strips = nullptr;  ///< Of the blocks without an estimate.
  const StripTask* estimated_strips = nullptr;
  const burn::PartTable* part_tables = nullptr;  ///< By block. Null for plain blocks.
  burn::Part* parts = nullptr;                   ///< Null for plain blocks.
  const double* z = nullptr;
  std::uint32_t block_count = 0;
  std::uint32_t strip_count = 0;
  std::uint32_t estimated_strip_count = 0;
  std::uint32_t part_count = 0;
  std::uint32_t point_count = 0;
  unsigned long long* failed_points = nullptr;  ///< Null when the batch is drawn again.
  Queue<SegmentMessage> long_segments;
  MarkList marks;
  RingArrays rings;

  SPT_PORTABLE burn::Rings ring_view() const { return {parts, rings.points, z, rings.reversed}; }
  SPT_PORTABLE burn::Pen<burn::CanvasAccumulator, const MarkList> pen(const Window& within) const {
    return {drawing, {drawing, canvas}, within, marks};
  }
};

/// Fills `batch.parts` from the blocks' tables.
void expand_parts(Launcher& launcher, const Batch& batch);

/// Packs `count` flags, a multiple of 32, into bits.
void pack_flags(Launcher& launcher, const std::uint8_t* flags, std::size_t count,
                std::uint32_t* bits);

/// Decodes, projects and draws points and lines in one kernel. For rings it fills `batch.rings`.
void draw_strips(Launcher& launcher, const Batch& batch);

/// The same for LineRule::ink. It reads the blocks' tables, and needs no `batch.parts`.
void ink_strips(Launcher& launcher, const Batch& batch);

/// Draws the queue of a plain batch, but for the ends of each segment.
void cover_long_segments(Launcher& launcher, const Batch& batch);

/// Orients the rings and marks their edges.
void mark_rings(Launcher& launcher, const Batch& batch);

/// Sorts the first `count` marks, at least one. The result may lie in `spare`.
burn::SortedMarks sort_marks(Launcher& launcher, const MarkList& list, std::uint32_t count,
                             DeviceMemory& spare);

/// Sorts the first `count` of the batch's marks and paints them.
void paint_marks(Launcher& launcher, const Batch& batch, std::uint32_t count, DeviceMemory& spare);

}  // namespace spt::cuda
