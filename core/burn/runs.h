// Runs are what a block leaves when it is binned: drawn once for the whole window, and not on a
// canvas. A run costs the same however long it is, and waits for its tile. So a large polygon costs
// its rows and not its area, and a block that is scattered over many tiles is read only once.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "core/burn/drawing.h"
#include "core/format/storage.h"

namespace spt::burn {

/// The pixels first <= column < end of one row and band get one value.
struct Run {
  std::uint64_t value;  ///< In the form that stamp() takes.
  std::uint64_t rank;
  int row;
  int first;
  int end;
  int band;
};

/// Cuts a window into tiles, on a lattice that starts at the origin.
struct Tiling {
  Window window;
  int origin_x = 0;
  int origin_y = 0;
  std::int64_t width = 1;
  std::int64_t height = 1;

  std::int64_t column_of(int x) const { return (x - origin_x) / width; }
  std::int64_t row_of(int y) const { return (y - origin_y) / height; }
  int right_of(int x) const {
    return static_cast<int>(
        std::min<std::int64_t>(origin_x + (column_of(x) + 1) * width, window.right));
  }
  int bottom_of(int y) const {
    return static_cast<int>(
        std::min<std::int64_t>(origin_y + (row_of(y) + 1) * height, window.bottom));
  }
  /// The tiles, row after row.
  void for_each(const std::function<void(const Window&)>& visit) const;
};

/// Keeps runs by tile, in memory up to a limit and then in a scratch file.
class RunStore {
 public:
  static constexpr std::size_t kMostAddedRuns = 1 << 16;
  /// Some runs of one tile, in lists that are each sorted by row.
  using Batch = std::vector<std::span<const Run>>;

  RunStore(const Tiling& tiling, std::size_t memory_bytes,
           std::shared_ptr<format::Storage> scratch);

  const Tiling& tiling() const { return tiling_; }
  /// False for a window of so many tiles and rows that they cannot be sorted.
  bool is_usable() const { return key_bits_ <= 64 - kIndexBits; }

  /// From any thread. No run may cross the side of a tile.
  void add(std::span<const Run> runs);

  /// Those that have runs, row after row.
  std::vector<Window> tiles() const;
  std::size_t count(const Window& tile) const;
  /// The runs of a tile come in one batch if there are no more than this.
  std::size_t batch_runs() const { return memory_bytes_ / sizeof(Run); }
  void for_each_batch(const Window& tile, const std::function<void(const Batch&)>& visit) const;

 private:
  static constexpr int kIndexBits = 16;
  using TileKey = std::pair<std::int64_t, std::int64_t>;
  struct Extent {
    const Run* in_memory;  ///< Null if the runs are in the file.
    std::uint64_t offset;
    std::size_t count;
  };

  TileKey tile_of(int x, int y) const { return {tiling_.column_of(x), tiling_.row_of(y)}; }
  std::vector<Run> sorted(std::span<const Run> runs) const;

  Tiling tiling_;
  int key_bits_;
  std::size_t memory_bytes_;
  std::shared_ptr<format::Storage> scratch_;

  std::mutex mutex_;
  std::vector<std::vector<Run>> held_;
  std::size_t held_bytes_ = 0;
  std::shared_ptr<format::File> file_;
  std::uint64_t file_bytes_ = 0;
  std::map<TileKey, std::vector<Extent>> extents_;
};

/// Collects one thread's runs, a block at a time, and judges whether they are worth keeping.
class RunList {
 public:
  /// Thrown by add() and end_block(). Nothing of the block is kept, and it must be drawn on
  /// canvases.
  struct NotWorthIt {};

  /// At most `capacity` runs wait here.
  RunList(RunStore& store, std::size_t capacity);

  /// A block is kept if it has no more runs than `allowance`, and one more for every few pixels
  /// that they cover. A large one is judged by its first runs, and by fewer of them if it
  /// `is_suspect`.
  void begin_block(double allowance, bool is_suspect);
  void add(Run run);
  void end_block();
  void flush();

 private:
  void judge();

  RunStore& store_;
  std::size_t capacity_;
  std::vector<Run> runs_;
  std::size_t block_start_ = 0;
  std::size_t early_judgement_ = 0;  ///< The size of `runs_` at which a suspect is judged.
  double allowance_ = 0;
  std::uint64_t pixels_ = 0;
};

}  // namespace spt::burn
