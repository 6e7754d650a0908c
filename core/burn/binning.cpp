// The burner's first pass, which draws into runs the blocks that canvases would serve badly.
#include "core/burn/burner.h"
#include "core/burn/host_drawer.h"
#include "core/common/stopwatch.h"

namespace spt::burn {
namespace {

// A block that meets more tiles than this is scattered.
constexpr double kFewTiles = 4;
// A run costs as much as reading and projecting this many points again.
constexpr double kPointsForARun = 3;
// After this many blocks in a row were not worth binning, a thread tries no more of their layer.
constexpr int kMostRefusals = 8;

struct BinTask {
  std::size_t block;
  Window rows;
  double allowance;  ///< See RunList::begin_block().
  bool counts;       ///< It is the first or only task of its block.
};

double tiles_met(const Tiling& tiling, const Window& part) {
  return static_cast<double>(tiling.column_of(part.right - 1) - tiling.column_of(part.left) + 1) *
         static_cast<double>(tiling.row_of(part.bottom - 1) - tiling.row_of(part.top) + 1);
}

// With so few blocks of polygons that threads would idle, each takes some rows of a block.
std::vector<BinTask> shared_out(const std::vector<BinTask>& tasks, const Window& window,
                                const std::function<int(const BinTask&)>& most_slices) {
  std::vector<BinTask> slices;
  for (const BinTask& task : tasks) {
    const std::int64_t count = most_slices(task);
    const auto edge = [&](std::int64_t i) {
      return i == 0       ? window.top
             : i == count ? window.bottom
                          : task.rows.top + static_cast<int>(task.rows.height() * i / count);
    };
    for (std::int64_t i = 0; i < count; ++i) {
      // The slices of a block must all be kept or all be refused.
      slices.push_back({task.block,
                        {window.left, edge(i), window.right, edge(i + 1)},
                        count > 1 ? kInfinity : task.allowance,
                        i == 0});
    }
  }
  return slices;
}

// Even if each part filled the whole window, a canvas would take only milliseconds.
bool is_small_job(const source::BlockIndex& index, const Tiling& tiling) {
  constexpr double kMostPixels = 1 << 24;
  double parts = 0;
  for (const source::IndexedBlock& block : index.blocks()) parts += block.entry->part_count;
  return parts * static_cast<double>(tiling.window.area()) <= kMostPixels;
}

std::vector<BinTask> plan_binning(std::span<const source::PlacedLayer> layers,
                                  const source::BlockIndex& index, const Drawing& drawing,
                                  const Tiling& tiling, Binning binning, std::size_t threads) {
  using format::PartKind;
  constexpr int kLeastSliceRows = 128;
  constexpr unsigned kRings = bit_of(PartKind::outer_ring) | bit_of(PartKind::inner_ring);
  const bool fills =
      drawing.measure != Measure::none || (!drawing.outlines && drawing.rule != LineRule::length);
  const auto kinds_of = [&](std::size_t block) {
    return layers[index.blocks()[block].layer].blocks.layer().part_kinds;
  };
  std::vector<BinTask> tasks;
  if (binning != Binning::always && is_small_job(index, tiling)) return tasks;
  // A pixel of measures is about as large as a run. So unless the runs would outnumber the pixels,
  // it pays to do without a canvas altogether.
  const double spare_runs =
      drawing.measure == Measure::none
          ? 0
          : std::min(1.0, fraction(tiling.window.area(), index.point_count()));
  for (std::size_t number = 0; number < index.blocks().size(); ++number) {
    const source::IndexedBlock& block = index.blocks()[number];
    const Window reach = nearest_part(tiling.window, block.pixels);
    const double tiles = tiles_met(tiling, reach);
    const double points = block.entry->point_count;
    const double saved = (tiles - 1) * points / kPointsForARun + points * spare_runs;
    if (binning == Binning::always || tiles > kFewTiles ||
        (fills && (kinds_of(number) & kRings) != 0))
      tasks.push_back({number, reach, binning == Binning::always ? kInfinity : saved, true});
  }
  return shared_out(tasks, tiling.window, [&](const BinTask& task) {
    if (threads == 1 || !fills || (kinds_of(task.block) & ~kRings) != 0) return 1;
    const auto wanted = static_cast<int>(2 * threads / tasks.size());
    return std::max(1, std::min(wanted, task.rows.height() / kLeastSliceRows));
  });
}

}  // namespace

bool Burner::bin(const Tiling& tiling, const Canvas& shape,
                 std::shared_ptr<format::Storage> scratch, const Progress& progress) {
  RunStore& store = runs_.emplace(tiling, tuning_.run_bytes, std::move(scratch));
  if (gpu_.required() || tuning_.binning == Binning::never || !store.is_usable()) return false;
  const std::vector<BinTask> tasks =
      plan_binning(layers_, index_, drawing_, tiling, tuning_.binning, workers_.size());
  if (tasks.empty()) return false;
  std::atomic<std::size_t> next = 0;
  const auto bin_tasks = [&](unsigned thread, const Checkpoint& checkpoint) {
    Worker& worker = workers_[thread];
    const std::unique_ptr<HostDrawer> drawer = make_host_drawer(tuning_);
    RunList runs(store, tuning_.section_bytes / sizeof(Run));
    std::vector<int> refusals(layers_.size());
    for (std::size_t taken = next++; taken < tasks.size(); taken = next++) {
      checkpoint();
      const BinTask& task = tasks[taken];
      const source::IndexedBlock& block = index_.blocks()[task.block];
      if (refusals[block.layer] >= kMostRefusals && task.allowance < kInfinity) continue;
      const Canvas canvas = {task.rows, shape.bands, shape.layout};
      const auto draw = [&](std::size_t, BlockPreparer& preparer, const PointBytes& bytes) {
        const PreparedBlock prepared = preparer.prepare(block, bytes, canvas, nullptr);
        if (prepared.drawing == nullptr) return 0.0;
        const Stopwatch watch;
        HostTarget target(canvas, &runs, checkpoint);
        runs.begin_block(task.allowance, refusals[block.layer] > 0);
        const std::uint64_t failed = drawer->draw(*prepared.drawing, prepared.block, target);
        runs.end_block();
        worker.report.lanes.add({task.counts ? failed : 0, 0, watch.seconds(), target.repaired});
        if (task.counts) worker.report.count(prepared);
        worker.report.cpu_blocks += task.counts ? 1 : 0;
        return watch.seconds();
      };
      try {
        worker.report.read_seconds +=
            worker.feeder.for_each_block({task.block}, cpu_->lane(thread), draw);
        if (task.counts) blocks_[task.block].is_binned = true;
        refusals[block.layer] = 0;
      } catch (const RunList::NotWorthIt&) {
        ++refusals[block.layer];
      }
    }
    runs.flush();
  };
  run_watched(static_cast<unsigned>(std::min(workers_.size(), tasks.size())), bin_tasks,
              [&] { progress(fraction(std::min(next.load(), tasks.size()), tasks.size())); });
  for (const Worker& worker : workers_) report_.add(worker.report);
  for (std::size_t number = 0; number < blocks_.size(); ++number)
    binned_points_ += blocks_[number].is_binned ? index_.blocks()[number].entry->point_count : 0;
  return true;
}

}  // namespace spt::burn
