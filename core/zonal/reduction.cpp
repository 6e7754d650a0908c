#include "core/zonal/reduction.h"

#include <unordered_map>

#include "core/common/error.h"
#include "core/common/pages.h"

namespace spt::zonal {
namespace {

using burn::Run;
using Kind = Statistic::Kind;

// The statistics that weigh cells alike, and so share a tally.
struct Weighing {
  bool by_area = false;
  bool by_weights = false;
  bool only_shares = false;  ///< Lines and points have no area.
  std::vector<Statistic> statistics{};
  std::vector<std::size_t> places{};  ///< Of those, among all.
};

std::vector<Weighing> weighings_of(const Reduction& job) {
  std::vector<Weighing> weighings;
  for (std::size_t place = 0; place < job.statistics.size(); ++place) {
    const Statistic& statistic = job.statistics[place];
    const bool is_area = statistic.kind == Kind::area;
    const bool counts_cells = statistic.kind == Kind::count || statistic.kind == Kind::sum;
    const Weighing wanted = {is_area || (job.on_ground && !counts_cells), statistic.is_weighted,
                             is_area};
    auto found = std::ranges::find_if(weighings, [&](const Weighing& other) {
      return std::tie(other.by_area, other.by_weights, other.only_shares) ==
             std::tie(wanted.by_area, wanted.by_weights, wanted.only_shares);
    });
    if (found == weighings.end()) found = weighings.insert(found, wanted);
    found->statistics.push_back(statistic);
    found->places.push_back(place);
  }
  return weighings;
}

// A zone that some tiles have been read for, and others not.
struct OpenZone {
  std::mutex mutex;
  std::vector<SavedTally> tallies;  ///< For each band, one for each weighing.
};

// What the threads share.
class Ledger {
 public:
  Ledger(const Reduction& job, std::span<const Window> tiles, std::size_t zones)
      : runs_left_(zones) {
    parallel_for(tiles.size(), job.plan.threads, [&](std::size_t tile, unsigned) {
      // A tile has few zones, so this saves nearly every atomic addition.
      std::array<std::pair<std::uint64_t, std::uint64_t>, 256> recent{};
      job.runs.for_each_batch(tiles[tile], [&](const burn::RunStore::Batch& batch) {
        for (const std::span<const Run> list : batch) {
          for (const Run& run : list) {
            auto& [zone, runs] = recent[run.value % recent.size()];
            if (zone != run.value && runs > 0) runs_left_[zone] += std::exchange(runs, 0);
            zone = run.value;
            ++runs;
          }
        }
      });
      for (const auto& [zone, runs] : recent) {
        if (runs > 0) runs_left_[zone] += runs;
      }
    });
  }

  std::size_t zones_with_runs() const {
    return std::ranges::count_if(runs_left_, [](const auto& runs) { return runs > 0; });
  }

  /// Null if these are all the runs that the zone has.
  OpenZone* open(std::size_t zone, std::size_t runs, std::size_t tallies) {
    const std::lock_guard lock(mutex_);
    if (runs_left_[zone] == runs && !open_.contains(zone)) return nullptr;
    std::unique_ptr<OpenZone>& slot = open_[zone];
    if (!slot) (slot = std::make_unique<OpenZone>())->tallies.resize(tallies);
    return slot.get();
  }

  /// Returns the zone if these runs were its last.
  std::unique_ptr<OpenZone> close(std::size_t zone, std::size_t runs) {
    const std::lock_guard lock(mutex_);
    return (runs_left_[zone] -= runs) == 0 ? std::move(open_.extract(zone).mapped()) : nullptr;
  }

 private:
  std::vector<std::atomic<std::uint64_t>> runs_left_;
  std::mutex mutex_;
  std::unordered_map<std::size_t, std::unique_ptr<OpenZone>> open_;
};

// One thread's work.
class TileReducer {
 public:
  TileReducer(const Reduction& job, std::span<const Weighing> weighings, Ledger& ledger,
              Answers& answers, const Checkpoint& checkpoint)
      : job_(job),
        weighings_(weighings),
        ledger_(ledger),
        answers_(answers),
        checkpoint_(checkpoint) {
    for (const Weighing& weighing : weighings)
      tallies_.push_back(std::make_unique<Tally>(weighing.statistics, job.bins));
  }

  void reduce(const Window& tile) {
    if (!read_cells_) read_cells_ = job_.cells.open();
    if (!read_weights_ && job_.weights != nullptr) read_weights_ = job_.weights->open();
    job_.runs.for_each_batch(tile, [&](const burn::RunStore::Batch& batch) {
      group_by_zone(batch);
      for (int first = 0; first < job_.cells.band_count(); first += job_.plan.bands_at_once)
        reduce_bands(first, std::min(job_.plan.bands_at_once, job_.cells.band_count() - first));
      for (const Group& group : groups_) {
        if (group.open != nullptr) close(group);
      }
    });
    if (!job_.plan.splits_blocks) read_cells_ = read_weights_ = nullptr;
  }

 private:
  struct Group {
    std::size_t zone;
    std::size_t first;  ///< In `runs_`.
    std::size_t count;
    OpenZone* open;
  };

  // A counting sort, since a tile has far fewer zones than runs.
  void group_by_zone(const burn::RunStore::Batch& batch) {
    groups_.clear();
    group_of_zone_.clear();
    group_of_run_.clear();
    box_ = {INT32_MAX, INT32_MAX, 0, 0};
    std::size_t latest = 0;
    for (const std::span<const Run> list : batch) {
      for (const Run& run : list) {
        if (groups_.empty() || groups_[latest].zone != run.value) {
          latest = group_of_zone_.try_emplace(run.value, groups_.size()).first->second;
          if (latest == groups_.size()) groups_.push_back({run.value, 0, 0, nullptr});
        }
        ++groups_[latest].count;
        group_of_run_.push_back(static_cast<std::uint32_t>(latest));
        box_ = {std::min(box_.left, run.first), std::min(box_.top, run.row),
                std::max(box_.right, run.end), std::max(box_.bottom, run.row + 1)};
      }
    }
    std::size_t end = 0;
    for (Group& group : groups_) {
      group.first = end += group.count;
      group.open =
          ledger_.open(group.zone, group.count, weighings_.size() * job_.cells.band_count());
    }
    runs_.resize(end);
    auto group = group_of_run_.begin();
    for (const std::span<const Run> list : batch) {
      for (const Run& run : list) runs_[--groups_[*group++].first] = run;
    }
  }

  void reduce_bands(int first, int count) {
    checkpoint_();
    const std::size_t plane = box_.area();
    double* cells = aligned_in(cells_, plane * count);
    read_cells_(box_, first, count, cells);
    const bool shares_weights = job_.weights != nullptr && job_.weights->band_count() == 1;
    if (job_.weights != nullptr && (!shares_weights || first == 0))
      read_weights(shares_weights ? 0 : first, shares_weights ? 1 : count);
    for (int band = 0; band < count; ++band) {
      const double* weights =
          weights_.data() + (shares_weights || !read_weights_ ? 0 : band * plane);
      for (const Group& group : groups_) {
        for (std::size_t way = 0; way < weighings_.size(); ++way) {
          add_runs(group, way, cells + band * plane, weights);
          settle(group, first + band, way);
        }
      }
    }
  }

  void read_weights(int first, int count) {
    weights_.resize(box_.area() * count);
    read_weights_(box_, first, count, weights_.data());
    const auto orders_by_weight = [](const Statistic& statistic) {
      return statistic.is_weighted && statistic.needs_histogram();
    };
    if (std::ranges::any_of(job_.statistics, orders_by_weight) &&
        std::ranges::any_of(weights_, [](double weight) { return weight < 0; })) {
      throw UsageError(job_.weights->name, " has weights below zero, by which values cannot be ",
                       "ranked. If they mark missing cells, declare them as nodata");
    }
  }

  void add_runs(const Group& group, std::size_t way, const double* cells, const double* weights) {
    const Weighing& weighing = weighings_[way];
    Tally& tally = *tallies_[way];
    const int share = weighing.only_shares && job_.has_ground_runs ? kGroundShare : kShare;
    for (const Run& run : std::span(runs_).subspan(group.first, group.count)) {
      if (run.band != share && (run.band != kSize || weighing.only_shares)) continue;
      const double weight = job_.runs_have_weights ? bits_as<double>(run.rank) : 1;
      const std::size_t start =
          static_cast<std::size_t>(run.row - box_.top) * box_.width() + (run.first - box_.left);
      const bool by_area = weighing.by_area && run.band == share;
      if (weight == 1 && !by_area && !weighing.by_weights) {
        tally.add_whole_cells(cells + start, run.end - run.first);
        continue;
      }
      for (int i = 0; i < run.end - run.first; ++i) {
        double factor = by_area ? weight * grounds_.area_of(run.first + i, run.row) : weight;
        if (weighing.by_weights) factor *= weights[start + i];
        tally.add_cell(cells[start + i], factor);
      }
    }
  }

  void settle(const Group& group, int band, std::size_t way) {
    if (group.open == nullptr) return answer(group.zone, band, way, nullptr);
    checkpoint_();
    const std::lock_guard lock(group.open->mutex);
    tallies_[way]->move_to(group.open->tallies[band * weighings_.size() + way]);
  }

  void close(const Group& group) {
    const std::unique_ptr<OpenZone> zone = ledger_.close(group.zone, group.count);
    for (std::size_t i = 0; zone && i < zone->tallies.size(); ++i)
      answer(group.zone, static_cast<int>(i / weighings_.size()), i % weighings_.size(),
             &zone->tallies[i]);
  }

  void answer(std::size_t zone, int band, std::size_t way, SavedTally* saved) {
    const std::span<Answer> found = tallies_[way]->finish(saved, checkpoint_);
    for (std::size_t i = 0; i < found.size(); ++i)
      answers_.set(zone, band, weighings_[way].places[i], std::move(found[i]));
  }

  const Reduction& job_;
  std::span<const Weighing> weighings_;
  Ledger& ledger_;
  Answers& answers_;
  const Checkpoint& checkpoint_;
  burn::CellGrounds grounds_{job_.metric};
  std::vector<std::unique_ptr<Tally>> tallies_;
  CellSource::Reader read_cells_;
  CellSource::Reader read_weights_;

  Window box_;  ///< Of the runs. Only that is read.
  std::vector<Run> runs_;
  std::vector<Group> groups_;
  std::unordered_map<std::size_t, std::size_t> group_of_zone_;
  std::vector<std::uint32_t> group_of_run_;
  std::vector<double> cells_;
  std::vector<double> weights_;
};

}  // namespace

ReadingPlan ReadingPlan::of(const Window& raster, const CellSource& cells,
                            const CellSource* weights, unsigned threads, std::size_t memory_bytes) {
  constexpr std::int64_t kCellsInCache = 1 << 16;
  constexpr std::int64_t kLeastSide = 16;
  const auto budget = static_cast<std::int64_t>(memory_bytes / sizeof(double));
  // For the weights, and for the blocks that GDAL decodes them and the cells into.
  const std::int64_t copies = weights != nullptr ? 4 : 2;
  std::int64_t width = std::min(cells.block_width, raster.right);
  std::int64_t height = std::min(cells.block_height, raster.bottom);
  if (weights != nullptr) {
    width =
        std::min<std::int64_t>(round_up<std::int64_t>(weights->block_width, width), raster.right);
    height = std::min<std::int64_t>(round_up<std::int64_t>(weights->block_height, height),
                                    raster.bottom);
  }
  if (width * height * copies > budget) {
    width = std::min(width, std::max(budget / copies / kLeastSide, kLeastSide));
    return {{raster, 0, 0, width, std::max<std::int64_t>(budget / copies / width, 1)}, 1, 1, true};
  }
  threads = std::min<std::int64_t>(threads, budget / (width * height * copies));
  const std::int64_t share = budget / threads / copies;
  const std::int64_t wanted = std::min(kCellsInCache, share / cells.band_count());
  width *= std::max<std::int64_t>(std::llround(std::sqrt(wanted)) / width, 1);
  height *= std::max<std::int64_t>(wanted / width / height, 1);
  const auto bands = std::clamp<std::int64_t>(share / (width * height), 1, cells.band_count());
  return {{raster, 0, 0, width, height}, threads, static_cast<int>(bands), false};
}

std::size_t reduce(const Reduction& job, std::size_t zones, Answers& answers,
                   const Progress& progress) {
  const std::vector<Window> tiles = job.runs.tiles();
  const std::vector<Weighing> weighings = weighings_of(job);
  Ledger ledger(job, tiles, zones);
  const std::size_t reaching = ledger.zones_with_runs();
  std::atomic<std::size_t> next = 0;
  const auto reduce_tiles = [&](unsigned, const Checkpoint& checkpoint) {
    TileReducer reducer(job, weighings, ledger, answers, checkpoint);
    for (std::size_t tile = next++; tile < tiles.size(); tile = next++) reducer.reduce(tiles[tile]);
  };
  run_watched(std::clamp<std::size_t>(tiles.size(), 1, job.plan.threads), reduce_tiles,
              [&] { progress(fraction(next.load(), tiles.size() + job.plan.threads)); });
  return reaching;
}

}  // namespace spt::zonal
