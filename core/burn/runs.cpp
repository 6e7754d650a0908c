#include "core/burn/runs.h"

#include <array>
#include <bit>
#include <numeric>

namespace spt::burn {
namespace {

// A stable radix sort by `bits` bits, from bit `lowest` up.
void sort_by_bits(std::vector<std::uint64_t>& keys, int lowest, int bits) {
  constexpr int kDigitBits = 11;
  constexpr std::uint64_t kDigits = 1 << kDigitBits;
  std::vector<std::uint64_t> spare(keys.size());
  for (int shift = lowest; shift < lowest + bits; shift += kDigitBits) {
    std::array<std::uint32_t, kDigits> places{};
    for (const std::uint64_t key : keys) ++places[(key >> shift) % kDigits];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const std::uint64_t key : keys) spare[places[(key >> shift) % kDigits]++] = key;
    keys.swap(spare);
  }
}

}  // namespace

void Tiling::for_each(const std::function<void(const Window&)>& visit) const {
  for (int top = window.top; top < window.bottom; top = bottom_of(top)) {
    for (int left = window.left; left < window.right; left = right_of(left))
      visit({left, top, right_of(left), bottom_of(top)});
  }
}

RunStore::RunStore(const Tiling& tiling, std::size_t memory_bytes,
                   std::shared_ptr<format::Storage> scratch)
    : tiling_(tiling),
      key_bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(
          (tiling.column_of(tiling.window.right - 1) + 1) * tiling.window.height())))),
      memory_bytes_(memory_bytes),
      scratch_(std::move(scratch)) {}

// By the column of their tiles, and then by row.
std::vector<Run> RunStore::sorted(std::span<const Run> runs) const {
  static_assert(kMostAddedRuns <= 1 << kIndexBits);
  const Window& window = tiling_.window;
  std::vector<std::uint64_t> keys(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto key =
        tiling_.column_of(runs[i].first) * window.height() + (runs[i].row - window.top);
    keys[i] = static_cast<std::uint64_t>(key) << kIndexBits | i;
  }
  sort_by_bits(keys, kIndexBits, key_bits_);
  std::vector<Run> result;
  result.reserve(runs.size());
  for (const std::uint64_t key : keys) result.push_back(runs[key % kMostAddedRuns]);
  return result;
}

void RunStore::add(std::span<const Run> runs) {
  if (runs.empty()) return;
  std::vector<Run> list = sorted(runs);
  const std::lock_guard lock(mutex_);
  const bool is_held = held_bytes_ + runs.size_bytes() <= memory_bytes_;
  for (auto first = list.begin(), end = first; first != list.end(); first = end) {
    const TileKey tile = tile_of(first->first, first->row);
    end = std::partition_point(first, list.end(),
                               [&](const Run& run) { return tile_of(run.first, run.row) == tile; });
    extents_[tile].push_back({is_held ? &*first : nullptr,
                              file_bytes_ + (first - list.begin()) * sizeof(Run),
                              static_cast<std::size_t>(end - first)});
  }
  if (is_held) {
    held_bytes_ += runs.size_bytes();
    held_.push_back(std::move(list));
    return;
  }
  if (!file_) file_ = scratch_->open("runs", format::Access::create);
  file_->write(file_bytes_,
               {reinterpret_cast<const std::uint8_t*>(list.data()), runs.size_bytes()});
  file_bytes_ += runs.size_bytes();
}

std::vector<Window> RunStore::tiles() const {
  std::vector<Window> tiles;
  for (const auto& [key, extents] : extents_) {
    const auto left = static_cast<int>(
        std::max<std::int64_t>(tiling_.origin_x + key.first * tiling_.width, tiling_.window.left));
    const auto top = static_cast<int>(
        std::max<std::int64_t>(tiling_.origin_y + key.second * tiling_.height, tiling_.window.top));
    tiles.push_back({left, top, tiling_.right_of(left), tiling_.bottom_of(top)});
  }
  std::ranges::stable_sort(tiles, {}, &Window::top);
  return tiles;
}

std::size_t RunStore::count(const Window& tile) const {
  const auto found = extents_.find(tile_of(tile.left, tile.top));
  std::size_t runs = 0;
  if (found == extents_.end()) return 0;
  for (const Extent& extent : found->second) runs += extent.count;
  return runs;
}

void RunStore::for_each_batch(const Window& tile,
                              const std::function<void(const Batch&)>& visit) const {
  Batch batch;
  std::vector<std::vector<Run>> loaded;
  std::size_t runs = 0;
  for (const Extent& extent : extents_.at(tile_of(tile.left, tile.top))) {
    if (runs > 0 && runs + extent.count > batch_runs()) {
      visit(batch);
      batch.clear();
      loaded.clear();
      runs = 0;
    }
    runs += extent.count;
    if (extent.in_memory != nullptr) {
      batch.emplace_back(extent.in_memory, extent.count);
      continue;
    }
    std::vector<Run>& list = loaded.emplace_back(extent.count);
    file_->read(extent.offset,
                {reinterpret_cast<std::uint8_t*>(list.data()), list.size() * sizeof(Run)});
    batch.emplace_back(list);
  }
  visit(batch);
}

RunList::RunList(RunStore& store, std::size_t capacity)
    : store_(store), capacity_(std::clamp<std::size_t>(capacity, 2, RunStore::kMostAddedRuns)) {}

void RunList::begin_block(double allowance, bool is_suspect) {
  constexpr std::size_t kRunsOfASuspect = 2048;
  if (runs_.size() > capacity_ / 2) flush();
  block_start_ = runs_.size();
  early_judgement_ = is_suspect ? block_start_ + kRunsOfASuspect : SIZE_MAX;
  allowance_ = allowance;
  pixels_ = 0;
}

void RunList::add(Run run) {
  // Some rules emit a stretch of a row one pixel at a time.
  if (runs_.size() > block_start_) {
    Run& last = runs_.back();
    const bool goes_on = last.row == run.row && last.end == run.first && last.band == run.band &&
                         last.rank == run.rank && last.value == run.value;
    if (goes_on && run.end <= store_.tiling().right_of(last.first)) {
      pixels_ += run.end - run.first;
      last.end = run.end;
      return;
    }
  }
  pixels_ += run.end - run.first;
  for (const int end = run.end; run.first < end; run.first = run.end) {
    run.end = end - run.first == 1 ? end : std::min(end, store_.tiling().right_of(run.first));
    if (runs_.size() == early_judgement_) judge();
    if (runs_.size() == capacity_) {
      judge();
      allowance_ = kInfinity;
      flush();
    }
    runs_.push_back(run);
  }
}

void RunList::end_block() {
  judge();
}

void RunList::judge() {
  constexpr double kPixelsForARun = 4;  // A canvas takes this many in the time of one run.
  if (static_cast<double>(runs_.size() - block_start_) <=
      allowance_ + static_cast<double>(pixels_) / kPixelsForARun)
    return;
  runs_.resize(block_start_);
  throw NotWorthIt();
}

void RunList::flush() {
  store_.add(runs_);
  runs_.clear();
  block_start_ = 0;
}

}  // namespace spt::burn
