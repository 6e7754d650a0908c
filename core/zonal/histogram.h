// How much weight each value has in a zone. A continuous raster has about as many values as cells,
// so a zone's are kept as sorted lists, one for each tile, that go to disk when memory is short.
#pragma once

#include <functional>
#include <mutex>

#include "core/format/storage.h"
#include "core/zonal/total.h"

namespace spt::zonal {

/// A list may have several for one value. Their weights add up exactly.
struct Bin {
  double value;
  double weight;
};

/// Collects the cells of one zone in one tile. For one thread.
class Histogram {
 public:
  /// Without `weights` each is 1.
  void add(const double* values, const double* weights, std::size_t count);
  /// Returns the bins in order of value, and starts afresh.
  std::vector<Bin> take();

 private:
  static constexpr int kRecentBits = 10;

  std::vector<Bin> bins_;
  /// Whole cells are counted here while their value keeps its slot, as classes do.
  std::vector<Bin> recent_ = std::vector<Bin>(1 << kRecentBits);
  std::vector<std::uint16_t> used_slots_;
  Total total_;
  std::vector<double> parts_;
};

/// Sorted bins, in memory or in the file of a BinStore.
struct BinList {
  std::vector<Bin> held;
  std::uint64_t offset = 0;
  std::size_t stored = 0;
};

/// Any number of threads may use it at once.
class BinStore {
 public:
  BinStore(std::size_t memory_bytes, std::shared_ptr<format::Storage> scratch)
      : memory_bytes_(memory_bytes), scratch_(std::move(scratch)) {}

  BinList keep(std::vector<Bin> bins);
  /// The lists came from keep(), and will soon be gone.
  void release(std::span<const BinList> lists);
  /// Calls `visit` once for each value, in order, with the sum of its weights.
  void for_each_value(std::span<const BinList> lists, const std::function<void(Bin)>& visit) const;

 private:
  std::size_t memory_bytes_;
  std::shared_ptr<format::Storage> scratch_;
  std::mutex mutex_;
  std::size_t held_bytes_ = 0;
  std::shared_ptr<format::File> file_;
  std::uint64_t file_bytes_ = 0;
};

}  // namespace spt::zonal
