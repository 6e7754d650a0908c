#include "core/burn/burner.h"

#include <thread>
#include <utility>

#include "core/burn/host_canvas.h"
#include "core/common/parallel.h"
#include "core/common/stopwatch.h"

namespace spt::burn {

constexpr std::chrono::microseconds kPollInterval{300};

void BurnReport::add(const BurnReport& other) {
  points += other.points;
  short_lines += other.short_lines;
  jumps += other.jumps;
  torn_parts += other.torn_parts;
  cpu_blocks += other.cpu_blocks;
  gpu_blocks += other.gpu_blocks;
  read_seconds += other.read_seconds;
  transfer_seconds += other.transfer_seconds;
  lanes.add(other.lanes);
}

Burner::Burner(std::span<const source::PlacedLayer> layers, const source::BlockIndex& index,
               const Drawing& drawing, unsigned threads, const Tuning& tuning, GpuOffer gpu)
    : layers_(layers),
      index_(index),
      drawing_(drawing),
      tuning_(tuning),
      workers_(threads),
      blocks_(index.blocks().size()),
      cpu_(make_cpu_backend(threads, tuning)),
      gpu_(std::move(gpu)) {
  for (Worker& worker : workers_) worker.preparers.resize(layers.size());
}

std::string Burner::devices() const {
  if (report_.gpu_blocks == 0 && !gpu_.required()) return cpu_->name();
  return report_.cpu_blocks == 0 ? gpu_.name() : cat(gpu_.name(), " and ", cpu_->name());
}

double Burner::cpu_seconds_left() const {
  // The first blocks are slow, because they touch fresh memory.
  constexpr double kLeastSecondsAThread = 0.01;
  const auto threads = static_cast<double>(workers_.size());
  const auto done = static_cast<double>(paced_points_);
  if (paced_seconds_ < kLeastSecondsAThread * threads || done == 0) return 0;
  return paced_seconds_ / done * std::max(0.0, static_cast<double>(index_.point_count()) - done) /
         threads;
}

// Reads a section, and calls visit(block number, preparer, point bytes) for each block. `visit`
// returns the seconds that it spent drawing; the rest of the time is reported as reading.
template <typename Visit>
void Burner::for_each_block(const source::Section& section, Worker& worker, Lane& lane,
                            Visit visit) {
  const Stopwatch watch;
  const source::IndexedBlock& first = index_.blocks()[section.front()];
  const format::Reader& chunks = layers_[first.layer].blocks.chunks();
  std::unique_ptr<BlockPreparer>& preparer = worker.preparers[first.layer];
  if (!preparer)
    preparer = std::make_unique<BlockPreparer>(layers_[first.layer], drawing_, index_.view());
  if (worker.latest != nullptr && worker.latest != preparer.get()) worker.latest->rest();
  worker.latest = preparer.get();
  const auto offset_of = [&](std::size_t number) {
    return index_.blocks()[number].entry->chunk(format::Role::points).offset;
  };
  if (tuning_.map_sections) {
    const format::FileRange mapped =
        chunks.map_points(*first.entry, *index_.blocks()[section.back()].entry);
    for (const std::size_t number : section) {
      worker.report.read_seconds -=
          visit(number, *preparer, &mapped.bytes[offset_of(number) - offset_of(section.front())]);
    }
  } else {
    for (const std::size_t number : section) {
      const std::size_t size =
          index_.blocks()[number].entry->chunk(format::Role::points).padded_size();
      const Stopwatch waiting;
      std::uint8_t* room = lane.room_for_points(size);
      worker.report.read_seconds -= waiting.seconds();
      chunks.members().file(format::Member::pnt).read(offset_of(number), {room, size});
      worker.report.read_seconds -= visit(number, *preparer, room);
    }
  }
  worker.report.read_seconds += watch.seconds();
}

void Burner::draw_section(const source::Section& section, const Canvas& canvas, Worker& worker,
                          Lane& lane, bool on_gpu) {
  for_each_block(section, worker, lane,
                 [&](std::size_t number, BlockPreparer& preparer, const std::uint8_t* bytes) {
                   const source::IndexedBlock& block = index_.blocks()[number];
                   const BlockState& state = blocks_[number];
                   PreparedBlock prepared = preparer.prepare(
                       block, bytes, canvas, state.previewed ? &state.preview : nullptr);
                   if (prepared.drawing == nullptr) return 0.0;
                   if (!state.counted) {
                     prepared.block.count_failures = true;
                     worker.report.points += prepared.selected_points;
                     worker.report.short_lines += prepared.short_lines;
                     worker.report.jumps += prepared.jumps;
                     worker.report.torn_parts += prepared.torn_parts;
                   }
                   const Stopwatch watch;
                   lane.draw(*prepared.drawing, prepared.block);
                   const double seconds = watch.seconds();
                   ++(on_gpu ? worker.report.gpu_blocks : worker.report.cpu_blocks);
                   if (!on_gpu) {
                     paced_seconds_ += seconds;
                     paced_points_ += state.counted ? 0 : block.entry->point_count;
                   }
                   return seconds;
                 });
}

bool Burner::preview_next(Queue& queue, Worker& worker, Lane& lane) {
  if (preview_bytes_ >= tuning_.preview_bytes) return false;
  std::size_t taken = queue.next_preview++;
  while (taken < queue.next) taken = queue.next_preview++;
  if (taken >= queue.sections.size()) return false;
  for_each_block(queue.sections[taken], worker, lane,
                 [&](std::size_t number, BlockPreparer& preparer, const std::uint8_t* bytes) {
                   BlockState& state = blocks_[number];
                   if (state.previewed) return 0.0;
                   state.preview = preparer.preview(index_.blocks()[number], bytes, queue.canvas);
                   preview_bytes_ += state.preview.start_bits.size() * sizeof(std::uint64_t);
                   state.previewed = true;
                   return 0.0;
                 });
  return true;
}

// Feeding the GPU takes a core far less time than drawing, so once it is there it gets everything.
// While it starts, a second spent on previews saves more than a second spent drawing, and so they
// come first.
void Burner::work(unsigned thread, Queue& queue, const std::atomic<bool>& failed,
                  const Progress& progress) {
  Worker& worker = workers_[thread];
  Backend* gpu = nullptr;
  while (!failed && queue.next < queue.sections.size()) {
    if (thread == 0) progress(fraction(queue.next.load(), queue.sections.size() + workers_.size()));
    if (gpu == nullptr) gpu = gpu_.join(queue.canvas, cpu_seconds_left());
    if (gpu == nullptr && (gpu_.required() || worker.report.cpu_blocks > 0)) {
      if (gpu_.starting() && thread < tuning_.preview_threads &&
          preview_next(queue, worker, cpu_->lane(thread)))
        continue;
      if (gpu_.required()) {
        std::this_thread::sleep_for(kPollInterval);
        continue;
      }
    }
    if (const std::size_t taken = queue.next++; taken < queue.sections.size()) {
      draw_section(queue.sections[taken], queue.canvas, worker,
                   (gpu != nullptr ? *gpu : *cpu_).lane(thread), gpu != nullptr);
    }
  }
  worker.report.lanes.add(cpu_->lane(thread).finish());
  if (worker.report.gpu_blocks > 0) worker.report.lanes.add(gpu->lane(thread).finish());
}

PackedFlags Burner::draw_sections(const std::vector<source::Section>& sections,
                                  const Canvas& canvas, const Progress& progress) {
  cpu_->begin_tile(canvas);
  for (Worker& worker : workers_) worker.report = {};
  Queue queue = {sections, canvas};
  run_on_threads(
      static_cast<unsigned>(std::min(workers_.size(), sections.size())),
      [&](unsigned thread, std::atomic<bool>& failed) { work(thread, queue, failed, progress); });
  const Stopwatch watch;
  const PackedFlags packed_flags = gpu_.end_tile(std::ranges::all_of(
      workers_, [](const Worker& worker) { return worker.report.cpu_blocks == 0; }));
  report_.transfer_seconds += watch.seconds();
  for (const Worker& worker : workers_) report_.add(worker.report);
  return packed_flags;
}

Drawn Burner::draw(const Canvas& canvas, const Progress& progress) {
  std::vector<source::Section> sections = index_.sections(canvas.window, tuning_.section_bytes);
  if (sections.empty()) {
    // A GPU that was asked for must exist, even if there is nothing for it to do.
    while (gpu_.required() && gpu_.name().empty() && gpu_.join(canvas, 0) == nullptr)
      std::this_thread::sleep_for(kPollInterval);
    gpu_.end_tile(true);
    return {};
  }
  // With so few sections some threads would idle, so each block becomes one.
  if (sections.size() < 4 * workers_.size()) sections = index_.sections(canvas.window, 0);
  PackedFlags packed_flags;
  try {
    packed_flags = draw_sections(sections, canvas, progress);
  } catch (const DeviceError& error) {
    if (gpu_.required()) throw;
    gpu_.give_up(error);
    erase(canvas, canvas.window);
    cpu_ = make_cpu_backend(static_cast<unsigned>(workers_.size()), tuning_);
    draw_sections(sections, canvas, progress);
  }
  for (const source::Section& section : sections) {
    for (const std::size_t block : section) blocks_[block].counted = true;
  }
  return {packed_flags.empty(), packed_flags};
}

ValueRange survey_values(std::span<const source::PlacedLayer> layers,
                         const source::BlockIndex& index, bool integer_values, unsigned threads) {
  struct alignas(64) Surveyor {
    std::size_t layer = SIZE_MAX;
    source::Selector select;
    source::Selection selection;
    ValueRange range;
  };
  std::vector<Surveyor> surveyors(threads);
  parallel_for(index.blocks().size(), threads, [&](std::size_t number, unsigned thread) {
    const source::IndexedBlock& block = index.blocks()[number];
    Surveyor& surveyor = surveyors[thread];
    if (std::exchange(surveyor.layer, block.layer) != block.layer)
      surveyor.select = layers[block.layer].make_selector();
    surveyor.select(*block.entry, surveyor.selection);
    ValueRange range;
    for (const std::uint64_t value : surveyor.selection.values) range.add(value, integer_values);
    surveyor.range.add(range);
  });
  ValueRange all;
  for (const Surveyor& surveyor : surveyors) all.add(surveyor.range);
  return all;
}

}  // namespace spt::burn
