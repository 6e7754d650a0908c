#include "cuda/burn/gpu_lane.h"

#include <utility>

#include "core/common/stopwatch.h"

namespace spt::cuda {
namespace {

constexpr std::size_t kAlignment = 16;  ///< Each array of a batch starts at a multiple of this.
/// A block adds at most this many padded arrays to a batch, its share of the batch's tables
/// included.
constexpr std::size_t kArraysOfABlock = 16;
constexpr std::size_t kQueueOffset = round_up(sizeof(Counters), kCacheLine);
constexpr std::size_t kMaxBatchPoints = std::size_t{1} << 31;

// The most that a block adds to a batch's memory.
std::size_t device_bytes(const burn::BlockToDraw& block) {
  const burn::PartTable& parts = block.parts;
  const std::size_t part_bytes =
      parts.listed != nullptr ? sizeof *parts.listed
                              : sizeof *parts.starts + sizeof *parts.values + sizeof *parts.bands;
  const std::size_t chart_bytes = block.charts == nullptr
                                      ? 0
                                      : std::span(block.charts->forks).size_bytes() +
                                            std::span(block.charts->charts).size_bytes();
  return chart_bytes + sizeof(burn::PixelEstimate) + block.points.bytes.size() +
         block.start_bits.size_bytes() + block.points.strip_count() * sizeof(StripTask) +
         sizeof(BlockTask) + sizeof(burn::PartTable) + block.parts.count * part_bytes +
         block.z.size_bytes() + kArraysOfABlock * kAlignment;
}

}  // namespace

GpuLane::GpuLane(const burn::Canvas& canvas, const burn::Tuning& tuning, burn::TakeRuns take_runs)
    : canvas_(canvas),
      tuning_(tuning),
      launcher_(tuning.staging_bytes, tuning.time_kernels),
      measurer_(launcher_, tuning, std::move(take_runs)) {
  memory_.reserve(kQueueOffset + tuning.queue_segments * sizeof(SegmentMessage));
  launcher_.zero(counters(), sizeof(Counters));
}

bool GpuLane::needs_marks(const burn::Drawing& drawing, bool has_rings) const {
  return has_rings || burn::CanvasAccumulator{drawing, canvas_}.counts_once();
}

bool GpuLane::can_join_batch(const burn::Drawing& drawing, const burn::BlockToDraw& block) const {
  const std::size_t most_points =
      needs_marks(drawing, has_rings_ || block.has_rings) ? tuning_.marks : kMaxBatchPoints;
  return &drawing == drawing_ && (block.parts.count == 0) == (part_count_ == 0) &&
         needed_bytes_ + device_bytes(block) <= batch_memory_.size() &&
         std::size_t{point_count_} + block.points.count <= most_points;
}

const void* GpuLane::append(const void* source, std::size_t bytes) {
  static constexpr std::array<std::uint8_t, kAlignment> kZeros = {};
  auto* target = batch_memory_.as<std::uint8_t>(sent_bytes_);
  launcher_.upload(target, source, bytes);
  launcher_.upload(target + bytes, kZeros.data(), round_up(bytes, kAlignment) - bytes);
  sent_bytes_ += round_up(bytes, kAlignment);
  return target;
}

template <typename T>
const T* GpuLane::append_array(const T* values, std::size_t count) {
  return values == nullptr || count == 0 ? nullptr
                                         : static_cast<const T*>(append(values, count * sizeof(T)));
}

template <typename T>
const T* GpuLane::append_table(std::vector<T>& table) {
  const T* sent = append_array(table.data(), table.size());
  table.clear();
  return sent;
}

void GpuLane::add_block(const burn::BlockToDraw& block) {
  constexpr std::size_t kStripWords = format::kStripPoints / 64;
  const format::PointView& points = block.points;
  std::uint32_t parts_before = part_count_;
  for (std::uint32_t strip = 0; strip < points.strip_count(); ++strip) {
    (block.estimate != nullptr ? estimated_strips_ : strips_)
        .push_back({static_cast<std::uint32_t>(blocks_.size()), strip, parts_before});
    if (block.parts.count == 0) continue;
    for (const std::uint64_t word : block.start_bits.subspan(strip * kStripWords, kStripWords))
      parts_before += std::popcount(word);
  }
  const auto* chunk =
      static_cast<const std::uint32_t*>(append(points.bytes.data(), points.bytes.size()));
  const auto* starts = static_cast<const std::uint32_t*>(
      append(block.start_bits.data(), block.start_bits.size_bytes()));
  project::ChartTree charts;
  if (const project::Excerpt* excerpt = block.charts) {
    charts = {append_array(excerpt->forks.data(), excerpt->forks.size()),
              append_array(excerpt->charts.data(), excerpt->charts.size()), excerpt->root};
  }
  blocks_.push_back({chunk, starts, append_array(block.estimate, 1), charts, points.grid,
                     points.count, point_count_, part_count_, points.packed, block.count_failures});
  if (block.parts.count > 0) {
    burn::PartTable& table = part_tables_.emplace_back(block.parts);
    table.listed = append_array(table.listed, table.count);
    table.starts = append_array(table.starts, table.count + 1);
    table.values = append_array(table.values, table.count);
    table.bands = append_array(table.bands, table.count);
    part_count_ += table.count;
  }
  z_.insert(z_.end(), block.z.begin(), block.z.end());
  point_count_ += points.count;
  has_rings_ = has_rings_ || block.has_rings;
  needed_bytes_ += device_bytes(block);
}

std::uint8_t* GpuLane::room_for_points(std::size_t bytes) {
  if (bytes > launcher_.staging_bytes()) return Lane::room_for_points(bytes);
  const Stopwatch watch;
  std::uint8_t* room = launcher_.room(bytes);
  staged_room_ = room;
  report_.load_seconds += watch.seconds();
  return room;
}

void GpuLane::draw(const burn::Drawing& drawing, const burn::BlockToDraw& given,
                   const Checkpoint& checkpoint) {
  const Stopwatch watch;
  burn::BlockToDraw block = given;
  if (drawing.rule != burn::LineRule::centre) block.estimate = nullptr;
  if (!can_join_batch(drawing, block)) {
    // The launch sends its tables through the staging buffers, over any points that are waiting
    // there.
    if (format::ByteView& bytes = block.points.bytes; bytes.data() == staged_room_) {
      std::uint8_t* safe = Lane::room_for_points(bytes.size());
      std::ranges::copy(bytes, safe);
      bytes = {safe, bytes.size()};
    }
    launch_batch(checkpoint);
    drawing_ = &drawing;
    repairs_ = block.repairs;
    batch_memory_.reserve(std::max(tuning_.batch_bytes, device_bytes(block)));
  }
  add_block(block);
  report_.load_seconds += watch.seconds();
}

void GpuLane::launch_batch(const Checkpoint& checkpoint) {
  if (blocks_.empty()) return;
  Batch batch;
  batch.drawing = *drawing_;
  batch.canvas = canvas_;
  batch.window = canvas_.window;
  batch.strip_count = static_cast<std::uint32_t>(strips_.size());
  batch.estimated_strip_count = static_cast<std::uint32_t>(estimated_strips_.size());
  batch.block_count = static_cast<std::uint32_t>(blocks_.size());
  batch.part_count = std::exchange(part_count_, 0);
  batch.point_count = std::exchange(point_count_, 0);
  batch.blocks = append_table(blocks_);
  batch.strips = append_table(strips_);
  batch.estimated_strips = append_table(estimated_strips_);
  batch.part_tables = append_table(part_tables_);
  batch.z = append_table(z_);
  if (batch.part_count > 0) {
    batch.parts = part_memory_.reserved<burn::Part>(std::bit_ceil(batch.part_count));
    expand_parts(launcher_, batch);
  }
  batch.failed_points = &counters()->failed_points;
  batch.long_segments = {memory_.as<SegmentMessage>(kQueueOffset), tuning_.queue_segments,
                         &counters()->segments_sent};
  batch.drawing.metric.ground.nodes = on_device(drawing_->metric.ground);
  if (has_rings_) make_ring_arrays(batch);
  if (drawing_->measure != burn::Measure::none) {
    batch.long_segments = {};
    draw_strips(launcher_, batch);
    measurer_.measure(batch, *repairs_, report_.repaired, checkpoint);
  } else if (needs_marks(*drawing_, has_rings_)) {
    draw_with_marks(batch, checkpoint);
  } else {
    launcher_.zero(batch.long_segments.sent, sizeof *batch.long_segments.sent);
    draw_strips(launcher_, batch);
  }
  sent_bytes_ = needed_bytes_ = 0;
  has_rings_ = false;
}

void GpuLane::make_ring_arrays(Batch& batch) {
  RingArrays& rings = batch.rings;
  ring_memory_.share_out(std::bit_ceil(std::size_t{batch.point_count}), rings.points,
                         rings.part_of_point, rings.reversed, rings.dropped);
  launcher_.zero(rings.dropped, batch.part_count);
}

const burn::GroundNode* GpuLane::on_device(const burn::GroundLattice& lattice) {
  if (lattice.nodes == nullptr) return nullptr;
  auto* nodes = ground_memory_.reserved<burn::GroundNode>(lattice.size());
  if (std::exchange(sent_ground_, lattice.nodes) != lattice.nodes)
    launcher_.upload(nodes, lattice.nodes, lattice.size() * sizeof *nodes);
  return nodes;
}

// Nothing that a second attempt draws directly is a sum, so drawing it again does no harm.
void GpuLane::draw_with_marks(Batch batch, const Checkpoint& checkpoint) {
  const std::size_t points = batch.point_count;
  const std::size_t most_marks = burn::mark_capacity(points, tuning_.marks);
  const bool with_visits = batch.drawing.values_from_z;
  const auto make_marks = [&](std::size_t wanted) {
    mark_room_ = std::max(mark_room_, std::min(most_marks, std::bit_ceil(wanted)));
    const std::size_t room = round_up(mark_room_, kAlignment);
    MarkList& list = batch.marks;
    if (with_visits) mark_memory_.share_out(room, list.visits, list.marks, list.slots);
    if (!with_visits) mark_memory_.share_out(room, list.marks, list.slots);
    list.capacity = mark_room_;
    list.count = &counters()->marks;
    static_assert(offsetof(Counters, marks) ==
                  offsetof(Counters, segments_sent) + sizeof *list.count);
    launcher_.zero(&counters()->segments_sent, 2 * sizeof counters()->marks);
    draw_strips(launcher_, batch);
    batch.failed_points = nullptr;
    if (has_rings_) mark_rings(launcher_, batch);
    return launcher_.fetch(batch.marks.count);
  };
  burn::in_fitting_windows(canvas_.window, [&](const Window& window) {
    checkpoint();
    batch.window = window;
    batch.marks.layout = burn::MarkLayout(batch.drawing.grid, window, batch.part_count);
    if (!batch.marks.layout.fits()) return false;
    std::uint64_t count = make_marks(points);
    if (count > mark_room_ && count <= most_marks) count = make_marks(count);
    if (count > mark_room_) return false;
    paint_marks(launcher_, batch, static_cast<std::uint32_t>(count), sort_memory_);
    return true;
  });
}

burn::LaneReport GpuLane::finish(const Checkpoint& checkpoint) {
  launch_batch(checkpoint);
  report_.failed_points = launcher_.fetch(&counters()->failed_points);
  if (report_.failed_points > 0) launcher_.zero(counters(), sizeof(Counters));
  report_.draw_seconds = launcher_.take_kernel_seconds();
  return std::exchange(report_, {});
}

}  // namespace spt::cuda
