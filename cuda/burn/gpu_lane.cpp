#include "cuda/burn/gpu_lane.h"

#include <utility>

#include "core/common/stopwatch.h"

namespace spt::cuda {
namespace {

constexpr std::size_t kAlignment = 16;  ///< Each array of a batch starts at a multiple of this.
/// A block has at most this many padded arrays, and a batch has fewer tables.
constexpr std::size_t kArraysOfABlock = 16;
constexpr std::size_t kQueueOffset = round_up(sizeof(Counters), kCacheLine);
constexpr std::size_t kMaxBatchPoints = std::size_t{1} << 31;

// What a block adds to the tables of a batch.
std::size_t table_bytes(std::size_t strips) {
  return strips * sizeof(StripTask) + sizeof(BlockTask) + sizeof(burn::PartTable) +
         kArraysOfABlock * kAlignment;
}

// The most that a block's own arrays take.
std::size_t device_bytes(const burn::BlockToDraw& block) {
  const burn::PartTable& parts = block.parts;
  const std::size_t part_bytes = parts.listed != nullptr
                                     ? sizeof *parts.listed
                                     : sizeof *parts.starts +
                                           (parts.values != nullptr ? sizeof *parts.values : 0) +
                                           sizeof *parts.bands;
  const std::size_t chart_bytes = block.charts == nullptr
                                      ? 0
                                      : std::span(block.charts->forks).size_bytes() +
                                            std::span(block.charts->charts).size_bytes();
  return round_up(chart_bytes + sizeof(burn::PixelEstimate) + block.points.bytes.size() +
                      block.start_bits.size_bytes() + block.parts.count * part_bytes +
                      block.z.size_bytes() + kArraysOfABlock * kAlignment,
                  kAlignment);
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

bool GpuLane::can_join_batch(const burn::Drawing& drawing, const Load& load) const {
  const std::size_t most_points =
      needs_marks(drawing, has_rings_ || load.has_rings) ? tuning_.marks : kMaxBatchPoints;
  return &drawing == drawing_ && !blocks_.empty() && load.has_parts == (part_count_ > 0) &&
         needed_bytes_ + load.bytes <= batch_memory_.size() &&
         std::size_t{point_count_} + load.points <= most_points;
}

void GpuLane::begin_batch(const burn::Drawing& drawing, const Load& load,
                          const Checkpoint& checkpoint) {
  launch_batch(checkpoint);
  drawing_ = &drawing;
  batch_memory_.reserve(std::max(tuning_.batch_bytes, load.bytes));
  next_ = batch_memory_.as<std::uint8_t>();
}

const void* GpuLane::append(const void* source, std::size_t bytes) {
  static constexpr std::array<std::uint8_t, kAlignment> kZeros = {};
  launcher_.upload(next_, source, bytes);
  launcher_.upload(next_ + bytes, kZeros.data(), round_up(bytes, kAlignment) - bytes);
  return std::exchange(next_, next_ + round_up(bytes, kAlignment));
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

SentBlock GpuLane::send(const burn::BlockToDraw& block) {
  constexpr std::size_t kStripWords = format::kStripPoints / 64;
  const format::PointView& points = block.points;
  SentBlock sent;
  sent.is_on_map = block.is_on_map;
  sent.has_rings = block.has_rings;
  sent.parts_before.resize(points.strip_count());
  for (std::uint32_t strip = 1; block.parts.count > 0 && strip < points.strip_count(); ++strip) {
    sent.parts_before[strip] = sent.parts_before[strip - 1];
    for (const std::uint64_t word :
         block.start_bits.subspan((strip - 1) * kStripWords, kStripWords))
      sent.parts_before[strip] += std::popcount(word);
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
  sent.task = {chunk,
               starts,
               append_array(block.estimate, 1),
               charts,
               points.grid,
               points.count,
               0,
               0,
               points.packed,
               block.count_failures};
  burn::PartTable& table = sent.parts = block.parts;
  table.listed = append_array(table.listed, table.count);
  table.starts = append_array(table.starts, table.count + 1);
  table.values = append_array(table.values, table.count);
  table.bands = append_array(table.bands, table.count);
  return sent;
}

void GpuLane::add_block(const SentBlock& block, const Load& load) {
  for (std::uint32_t strip = 0; strip < block.parts_before.size(); ++strip) {
    (block.task.estimate != nullptr ? estimated_strips_ : strips_)
        .push_back({static_cast<std::uint32_t>(blocks_.size()), strip,
                    part_count_ + block.parts_before[strip]});
  }
  BlockTask& task = blocks_.emplace_back(block.task);
  task.first_point = std::exchange(point_count_, point_count_ + load.points);
  task.first_part = std::exchange(part_count_, part_count_ + block.parts.count);
  if (load.has_parts) part_tables_.push_back(block.parts);
  has_rings_ = has_rings_ || load.has_rings;
  needed_bytes_ += load.bytes;
}

const burn::KeptBlock* GpuLane::find_kept(const format::BlockEntry& entry) {
  return residence_ != nullptr ? residence_->find(&entry) : nullptr;
}

void GpuLane::draw_kept(const burn::Drawing& drawing, const burn::KeptBlock& block,
                        const Checkpoint& checkpoint) {
  const auto& sent = static_cast<const SentBlock&>(block);
  const Load load = {table_bytes(sent.parts_before.size()), sent.task.point_count,
                     sent.parts.count > 0, sent.has_rings};
  if (!can_join_batch(drawing, load)) begin_batch(drawing, load, checkpoint);
  add_block(sent, load);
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
  const bool can_keep = residence_ != nullptr && block.estimate == nullptr && block.z.empty();
  std::uint8_t* home = can_keep ? residence_->room(device_bytes(block)) : nullptr;
  // A block that is kept counts towards its batch too, so that the GPU starts while more are read.
  const Load load = {device_bytes(block) + table_bytes(block.points.strip_count()),
                     block.points.count, block.parts.count > 0, block.has_rings};
  if (!can_join_batch(drawing, load)) {
    // The launch sends its tables through the staging buffers, over any points that are waiting
    // there.
    if (format::ByteView& bytes = block.points.bytes; bytes.data() == staged_room_) {
      std::uint8_t* safe = Lane::room_for_points(bytes.size());
      std::ranges::copy(bytes, safe);
      bytes = {safe, bytes.size()};
    }
    begin_batch(drawing, load, checkpoint);
    repairs_ = block.repairs;
  }
  if (home != nullptr) std::swap(next_, home);
  SentBlock sent = send(block);
  add_block(sent, load);
  z_.insert(z_.end(), block.z.begin(), block.z.end());
  if (home != nullptr) {
    next_ = home;
    to_keep_.emplace_back(block.entry, std::move(sent));
  }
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
  const bool is_ink = drawing_->rule == burn::LineRule::ink;
  if (batch.part_count > 0 && !is_ink) {
    batch.parts = part_memory_.reserved<burn::Part>(std::bit_ceil(batch.part_count));
    expand_parts(launcher_, batch);
  }
  batch.failed_points = &counters()->failed_points;
  batch.long_segments = {memory_.as<SegmentMessage>(kQueueOffset), tuning_.queue_segments,
                         &counters()->segments_sent};
  batch.drawing.metric.ground.nodes = on_device(drawing_->metric.ground);
  if (has_rings_) make_ring_arrays(batch);
  if (is_ink) {
    ink_strips(launcher_, batch);
  } else if (drawing_->measure != burn::Measure::none) {
    batch.long_segments = {};
    draw_strips(launcher_, batch);
    measurer_.measure(batch, *repairs_, report_.repaired, checkpoint);
  } else if (needs_marks(*drawing_, has_rings_)) {
    draw_with_marks(batch, checkpoint);
  } else {
    launcher_.zero(batch.long_segments.sent, sizeof *batch.long_segments.sent);
    draw_strips(launcher_, batch);
  }
  needed_bytes_ = 0;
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
  for (auto& [entry, block] : std::exchange(to_keep_, {}))
    residence_->keep(entry, std::move(block));
  if (report_.failed_points > 0) launcher_.zero(counters(), sizeof(Counters));
  report_.draw_seconds = launcher_.take_kernel_seconds();
  return std::exchange(report_, {});
}

}  // namespace spt::cuda
