// The fused kernel: a warp decodes a strip, projects it and draws it. The coordinates of points and
// lines stay in registers. A batch with rings keeps its coordinates in memory for the ring kernels.
#include "cuda/burn/samples.cuh"

namespace spt::cuda {
namespace {

using burn::DrawnAs;
using burn::LineRule;
using burn::Share;

/// Pixels. A longer segment would hold up its warp, and goes to the queue.
constexpr double kLongSegment = 128;
constexpr std::size_t kReceivingWarps = 4096;  ///< About as many as a large GPU runs at once.
constexpr std::size_t kBandBytes = 8 << 20;    ///< Rows that are drawn together fit the L2 cache.
constexpr std::size_t kLeastBandRows = 256;

__device__ void cover(const Batch& batch, int column, int row) {
  burn::set_reached(batch.canvas.reached + batch.canvas.index(column, row, 0));
}

template <bool kPlain>
__device__ __noinline__ void draw_message(const Batch& batch, const SegmentMessage message,
                                          const Window window, const Share share) {
  if constexpr (kPlain) {
    burn::walk_centre<false>(message.segment, burn::Ends::neither, window, share,
                             [&](int column, int row, double) { cover(batch, column, row); });
  } else {
    const burn::Part part = batch.parts[message.part];
    batch.pen(window).draw_segment(part, message.point, message.segment,
                                   message.ends_traversal != 0, share);
  }
}

__device__ Share warp_share() {
  return {static_cast<int>(warp::lane()), static_cast<int>(kWarpSize)};
}

/// Called by the whole warp. Lanes that are not `active` only help.
template <bool kPlain>
__device__ __noinline__ void draw_or_send(const Batch& batch, const SegmentMessage message,
                                          bool active) {
  const burn::Segment& s = message.segment;
  // The touched rule is a recurrence, which threads cannot share.
  const bool is_long = active && batch.long_segments.capacity > 0 &&
                       batch.drawing.rule != LineRule::touched &&
                       greater(fabs(s.to.x - s.from.x), fabs(s.to.y - s.from.y)) > kLongSegment &&
                       !burn::misses(s, batch.window, batch.drawing.reach);
  if (active && !is_long) draw_message<kPlain>(batch, message, batch.window, {});
  warp::work_together(is_long && !batch.long_segments.send(message), message,
                      [&](const SegmentMessage& refused) {
                        draw_message<kPlain>(batch, refused, batch.window, warp_share());
                      });
}

// A steep segment writes to another line of memory with every pixel. So all warps work down the
// window together, in bands of rows that fit the cache.
__global__ void __launch_bounds__(kBlockThreads)
    receive_segments(const __grid_constant__ Batch batch) {
  const std::uint64_t messages = batch.long_segments.size();
  if (messages == 0) return;
  const std::size_t row_bytes =
      std::size_t(batch.window.width()) * (1 + 8 * batch.canvas.layout.words);
  const int rows = static_cast<int>(greater(kBandBytes / row_bytes, kLeastBandRows));
  const std::uint64_t bands = divide_up<std::uint64_t>(batch.window.height(), rows);
  for (std::uint64_t task = warp::number(); task < bands * messages; task += kReceivingWarps) {
    Window band = batch.window;
    band.top += static_cast<int>(task / messages) * rows;
    band.bottom = band.top + min(rows, band.bottom - band.top);
    draw_message<false>(batch, batch.long_segments.slots[task % messages], band, warp_share());
  }
}

/// What a warp carries from one group of its strip to the next.
template <bool kPlain, typename Sample>
class StripDrawer {
 public:
  __device__ StripDrawer(const Batch& batch, const BlockTask& block, const StripTask& task)
      : batch_(batch), block_(block), parts_before_(task.parts_before) {}

  /// `own_points` and `own_segments` have a bit for each lane whose point, or whose segment from
  /// the point before, is this warp's to draw.
  __device__ void draw_group(std::uint32_t index, const Sample& sample, unsigned own_points,
                             unsigned own_segments) {
    const unsigned me = 1U << warp::lane();
    const unsigned starts = block_.starts[index / kWarpSize];
    const unsigned drawable = warp::vote(index < block_.point_count && sample.is_drawable());
    const unsigned segments = drawable & __funnelshift_l(drawable_, drawable, 1) & ~starts;
    const bool ends_traversal = (__funnelshift_l(segments_, segments, 1) & me) == 0;
    bool active = (segments & own_segments & me) != 0;
    drawable_ = drawable;
    segments_ = segments;

    std::uint32_t part = 0;
    const std::uint32_t point = block_.first_point + index;
    if constexpr (kPlain) {
      failed_ += __popc(own_points & ~drawable);
    } else {
      part = parts_before_ + __popc(starts & (me | (me - 1))) - 1;
      parts_before_ += __popc(starts);
      const bool own = (own_points & me) != 0;
      const DrawnAs drawn_as = own || active ? batch_.parts[part].drawn_as : DrawnAs::skipped;
      failed_ += __popc(warp::vote(drawn_as != DrawnAs::skipped) & own_points & ~drawable);
      if (own) keep_point(part, point, sample, drawn_as, (drawable & me) != 0);
      active = active && drawn_as == DrawnAs::line;
    }

    const int2 before = warp::from_previous_lane(sample.cell, last_.cell);
    const unsigned across = static_cast<unsigned>(sample.cell.x) - static_cast<unsigned>(before.x);
    const unsigned down = static_cast<unsigned>(sample.cell.y) - static_cast<unsigned>(before.y);
    if (kPlain || (batch_.drawing.rule == LineRule::centre && !batch_.drawing.values_from_z)) {
      // Under the centre rule every vertex is burned, and only longer steps have pixels in between.
      if (active && (across | down) != 0) put(part, sample.cell);
      if (active && ends_traversal) put(part, before);
      active = active && max(across + 1, down + 1) > 2;
    }
    if (warp::vote(active) != 0) {
      active = active && may_reach_window(sample.cell, before);
      const Sample earlier = warp::from_previous_lane(sample, last_);
      const bool with_z = !kPlain && active && batch_.z != nullptr;
      const burn::Segment segment = {sample.vertex(with_z ? batch_.z[point] : 0),
                                     earlier.vertex(with_z ? batch_.z[point - 1] : 0)};
      if (warp::vote(active) != 0)
        draw_or_send<kPlain>(batch_, {segment, part, point, ends_traversal}, active);
    }
    last_ = sample;
  }

  __device__ void report_failures() const {
    if (failed_ > 0 && warp::lane() == 0 && block_.count_failures &&
        batch_.failed_points != nullptr) {
      atomicAdd(batch_.failed_points, static_cast<unsigned long long>(failed_));
    }
  }

 private:
  __device__ bool may_reach_window(int2 a, int2 b) const {
    const Window& window = batch_.window;
    const int reach = batch_.drawing.reach;
    return max(a.x, b.x) >= window.left - reach && min(a.x, b.x) - reach < window.right &&
           max(a.y, b.y) >= window.top - reach && min(a.y, b.y) - reach < window.bottom;
  }

  __device__ void put(std::uint32_t part, int2 cell) const {
    const Window& window = batch_.window;
    const unsigned column = static_cast<unsigned>(cell.x) - window.left;
    const unsigned row = static_cast<unsigned>(cell.y) - window.top;
    const auto width = static_cast<unsigned>(window.width());
    if (column >= width || row >= static_cast<unsigned>(window.height())) return;
    if constexpr (kPlain) {
      // A plain batch's window is the whole canvas.
      burn::set_reached(batch_.canvas.reached + (std::size_t{row} * width + column));
    } else {
      batch_.pen(window).put(batch_.parts[part], {cell.x, cell.y, batch_.parts[part].rank});
    }
  }

  __device__ void keep_point(std::uint32_t part, std::uint32_t point, const Sample& sample,
                             DrawnAs drawn_as, bool drawable) const {
    if (drawn_as == DrawnAs::point && point == batch_.parts[part].first_point) {
      batch_.pen(batch_.window)
          .draw_point(batch_.parts[part], sample.vertex(batch_.z != nullptr ? batch_.z[point] : 0));
    }
    const RingArrays& rings = batch_.rings;
    if (rings.points == nullptr) return;
    rings.points[point] = sample.on_the_map();
    rings.part_of_point[point] = part;
    if (!drawable) rings.dropped[batch_.parts[part].unit] = 1;
  }

  const Batch& batch_;
  const BlockTask& block_;
  std::uint32_t parts_before_;
  Sample last_;
  unsigned drawable_ = 0;
  unsigned segments_ = 0;
  std::uint32_t failed_ = 0;
};

// A warp goes one group into the next strip, and draws the two segments that end there first. So
// every segment is drawn by a warp that has also seen the segment before it.
template <bool kPlain, typename Sample>
__global__ void __launch_bounds__(kBlockThreads, kPlain ? 8 : 4)
    draw_strip(const __grid_constant__ Batch batch) {
  // The shuffle tells the compiler that all lanes take the same branches from here on.
  const auto number = warp::from_lane(static_cast<std::uint32_t>(warp::number()), 0);
  constexpr bool kEstimated = std::is_same_v<Sample, EstimatedSample>;
  if (number >= (kEstimated ? batch.estimated_strip_count : batch.strip_count)) return;
  const StripTask task = (kEstimated ? batch.estimated_strips : batch.strips)[number];
  const BlockTask block = batch.blocks[task.block];
  __builtin_assume(__isGlobal(block.chunk));
  __builtin_assume(__isGlobal(block.starts));
  const std::uint32_t first = task.strip * format::kStripPoints;
  const std::uint32_t next_strip = first + format::kStripPoints;
  StripReader reader(block, task.strip);
  StripDrawer<kPlain, Sample> drawer(batch, block, task);
  for (std::uint32_t group = first; group <= next_strip && group < block.point_count;
       group += kWarpSize) {
    unsigned own_points = __funnelshift_lc(warp::kAllLanes, 0, block.point_count - group);
    unsigned own_segments = group == first && first > 0 ? ~3U : warp::kAllLanes;
    if (group == next_strip) {
      reader = StripReader(block, task.strip + 1);
      own_points = 0;
      own_segments = 3;
    }
    const std::uint32_t index = group + warp::lane();
    drawer.draw_group(index, Sample::read(batch, block, batch.blocks[task.block], reader, index),
                      own_points, own_segments);
  }
  drawer.report_failures();
}

}  // namespace

void draw_strips(Launcher& launcher, const Batch& batch) {
  const bool plain = batch.parts == nullptr;
  if (batch.strip_count > 0)
    launcher.call(plain ? draw_strip<true, ExactSample> : draw_strip<false, ExactSample>,
                  std::size_t{batch.strip_count} * kWarpSize, batch);
  if (batch.estimated_strip_count > 0)
    launcher.call(plain ? draw_strip<true, EstimatedSample> : draw_strip<false, EstimatedSample>,
                  std::size_t{batch.estimated_strip_count} * kWarpSize, batch);
  if (batch.long_segments.capacity == 0) return;
  if (plain) return cover_long_segments(launcher, batch);
  launcher.call(receive_segments, kReceivingWarps * kWarpSize, batch);
}

}  // namespace spt::cuda
