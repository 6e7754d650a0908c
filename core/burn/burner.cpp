#include "core/burn/burner.h"

#include <set>
#include <thread>
#include <utility>

#include "core/burn/host_canvas.h"
#include "core/common/parallel.h"
#include "core/common/stopwatch.h"

namespace spt::burn {

constexpr std::chrono::microseconds kPollInterval{300};

void BurnReport::add(const BurnReport& other) {
  points += other.points;
  for (std::size_t way = 0; way < kWays; ++way) points_by_way[way] += other.points_by_way[way];
  short_lines += other.short_lines;
  jumps += other.jumps;
  torn_parts += other.torn_parts;
  invalid_features += other.invalid_features;
  cpu_blocks += other.cpu_blocks;
  gpu_blocks += other.gpu_blocks;
  read_seconds += other.read_seconds;
  transfer_seconds += other.transfer_seconds;
  lanes.add(other.lanes);
}

void BurnReport::count(const PreparedBlock& block) {
  points += block.selected_points;
  points_by_way.at(static_cast<std::size_t>(block.way)) += block.selected_points;
  short_lines += block.short_lines;
  jumps += block.jumps;
  torn_parts += block.torn_parts;
  invalid_features += block.invalid_features;
}

std::uint64_t BurnReport::repaired_features() const {
  return invalid_features + std::set(lanes.repaired.begin(), lanes.repaired.end()).size();
}

Burner::Burner(std::span<const source::PlacedLayer> layers, const source::BlockIndex& index,
               const Drawing& drawing, unsigned threads, const Tuning& tuning, GpuOffer gpu)
    : layers_(layers),
      index_(index),
      drawing_(drawing),
      tuning_(tuning),
      blocks_(index.blocks().size()),
      cpu_(make_cpu_backend(threads, tuning, blocks_.size() == 1)),
      gpu_(std::move(gpu)) {
  for (unsigned i = 0; i < threads; ++i)
    workers_.push_back({BlockFeeder(layers, index, drawing, tuning_)});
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
  // Reading stays with the cores, but CUDA's start hides behind it. So it counts for half, as far
  // as there is drawing for a GPU to take over.
  const double drawing = paced_seconds_;
  const double seconds = drawing + std::min(paced_read_seconds_ / 2, 2 * drawing);
  return seconds / done *
         std::max(0.0, static_cast<double>(index_.point_count() - binned_points_) - done) / threads;
}

void Burner::draw_section(const source::Section& section, const Canvas& canvas, Worker& worker,
                          Lane& lane, bool on_gpu, const Checkpoint& checkpoint) {
  const auto draw_block = [&](std::size_t number, BlockPreparer& preparer,
                              const PointBytes& bytes) {
    const source::IndexedBlock& block = index_.blocks()[number];
    if (const KeptBlock* kept = lane.find_kept(*block.entry)) {
      lane.draw_kept(preparer.drawing_for(*kept), *kept, checkpoint);
      ++worker.report.gpu_blocks;
      return 0.0;
    }
    const BlockState& state = blocks_[number];
    PreparedBlock prepared =
        preparer.prepare(block, bytes, canvas, state.previewed ? &state.preview : nullptr);
    if (!on_gpu && !state.counted) paced_points_ += block.entry->point_count;
    if (prepared.drawing == nullptr) return 0.0;
    prepared.block.count_failures = !state.counted;
    if (!state.counted) worker.report.count(prepared);
    const Stopwatch watch;
    lane.draw(*prepared.drawing, prepared.block, checkpoint);
    const double seconds = watch.seconds();
    ++(on_gpu ? worker.report.gpu_blocks : worker.report.cpu_blocks);
    if (!on_gpu) paced_seconds_ += seconds;
    return seconds;
  };
  const double read_seconds = worker.feeder.for_each_block(section, lane, draw_block);
  worker.report.read_seconds += read_seconds;
  if (!on_gpu) paced_read_seconds_ += read_seconds;
}

bool Burner::preview_next(Queue& queue, Worker& worker, Lane& lane) {
  if (preview_bytes_ >= tuning_.preview_bytes) return false;
  std::size_t taken = queue.next_preview++;
  while (taken < queue.next) taken = queue.next_preview++;
  if (taken >= queue.sections.size()) return false;
  const auto preview_block = [&](std::size_t number, BlockPreparer& preparer,
                                 const PointBytes& bytes) {
    BlockState& state = blocks_[number];
    if (state.previewed) return 0.0;
    if (auto preview = preparer.preview(index_.blocks()[number], bytes, queue.canvas)) {
      state.preview = std::move(*preview);
      preview_bytes_ += state.preview.start_bits.size() * sizeof(std::uint64_t);
      state.previewed = true;
    }
    return 0.0;
  };
  worker.report.read_seconds +=
      worker.feeder.for_each_block(queue.sections[taken], lane, preview_block);
  return true;
}

// Feeding the GPU takes a core far less time than drawing, so once it is there it gets everything.
// While it starts, a second spent on previews saves more than a second spent drawing, and so they
// come first.
void Burner::work(unsigned thread, Queue& queue, const Checkpoint& checkpoint) {
  Worker& worker = workers_[thread];
  Backend* gpu = nullptr;
  while (queue.next < queue.sections.size()) {
    checkpoint();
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
                   (gpu != nullptr ? *gpu : *cpu_).lane(thread), gpu != nullptr, checkpoint);
    }
  }
  worker.report.lanes.add(cpu_->lane(thread).finish(checkpoint));
  if (worker.report.gpu_blocks > 0) worker.report.lanes.add(gpu->lane(thread).finish(checkpoint));
}

PackedFlags Burner::draw_sections(const std::vector<source::Section>& sections,
                                  const Canvas& canvas, bool has_runs, const Progress& progress) {
  cpu_->begin_tile(canvas);
  for (Worker& worker : workers_) worker.report = {};
  Queue queue = {sections, canvas};
  run_watched(
      static_cast<unsigned>(std::min(workers_.size(), sections.size())),
      [&](unsigned thread, const Checkpoint& checkpoint) { work(thread, queue, checkpoint); },
      [&] { progress(fraction(queue.next.load(), sections.size() + workers_.size())); });
  const Stopwatch watch;
  const PackedFlags packed_flags =
      gpu_.end_tile(!has_runs && std::ranges::all_of(workers_, [](const Worker& worker) {
        return worker.report.cpu_blocks == 0;
      }));
  report_.transfer_seconds += watch.seconds();
  for (const Worker& worker : workers_) report_.add(worker.report);
  return packed_flags;
}

std::vector<source::Section> Burner::sections_for(const Window& tile) const {
  const auto without_binned = [&](std::vector<source::Section> sections) {
    for (source::Section& section : sections)
      std::erase_if(section, [&](std::size_t block) { return blocks_[block].is_binned; });
    std::erase_if(sections, [](const source::Section& section) { return section.empty(); });
    return sections;
  };
  const auto sections = without_binned(index_.sections(tile, tuning_.section_bytes));
  // With so few sections some threads would idle, so each block becomes one.
  return sections.empty() || sections.size() >= 4 * workers_.size()
             ? sections
             : without_binned(index_.sections(tile, 0));
}

void Burner::add_runs(DrawnTile& tile, const Progress& progress) const {
  const RunStore& store = runs_.value();
  const auto threads = static_cast<unsigned>(workers_.size());
  const auto tick = [&] { progress(1); };
  tile.on_canvas |= store.count(tile.canvas.window) > store.batch_runs();
  store.for_each_batch(tile.canvas.window, [&](const RunStore::Batch& batch) {
    if (tile.on_canvas) return paint_runs(batch, tile.canvas, threads, tick);
    tile.rows = flatten(batch, tile.canvas, threads, tick);
  });
}

DrawnTile Burner::draw(const Canvas& canvas, const Progress& progress) {
  const std::vector<source::Section> sections = sections_for(canvas.window);
  const bool has_runs = runs_ && runs_->count(canvas.window) > 0;
  DrawnTile tile = {canvas};
  if (sections.empty()) {
    // A GPU that was asked for must exist, even if there is nothing for it to do.
    while (gpu_.required() && gpu_.name().empty() && gpu_.join(canvas, 0) == nullptr)
      std::this_thread::sleep_for(kPollInterval);
    gpu_.end_tile(true);
  } else {
    try {
      tile.packed_flags = draw_sections(sections, canvas, has_runs, progress);
    } catch (const DeviceError& error) {
      if (gpu_.required()) throw;
      gpu_.give_up(error);
      erase(canvas, canvas.window);
      cpu_ = make_cpu_backend(static_cast<unsigned>(workers_.size()), tuning_);
      draw_sections(sections, canvas, has_runs, progress);
    }
    tile.on_canvas = !tile.packed_flags;
  }
  if (!has_runs && !sections.empty()) tile.footprint = Footprint(canvas.window);
  for (const source::Section& section : sections) {
    for (const std::size_t block : section) {
      blocks_[block].counted = true;
      if (!has_runs) tile.footprint.add(index_.blocks()[block].pixels);
    }
  }
  if (has_runs) add_runs(tile, progress);
  return tile;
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
