// The shares of one polygon in a window, on the CPU.
#pragma once

#include <vector>

#include "core/burn/measure.h"

namespace spt::burn {

/// Keeps its buffers from polygon to polygon. For one thread.
class HostShares {
 public:
  /// Forgets the last polygon. More than `capacity` deposits are an overflow.
  void restart(const Window& window, std::size_t capacity);
  /// Returns false after an overflow. `grounds` is as for walk_area().
  bool add_ring(const Outline& ring, bool is_reversed, CellGrounds* grounds);
  /// Row after row, without those whose share is zero. They last until the next restart().
  const std::vector<Stretch>& finish();

 private:
  struct Entry {
    int row;
    int column;
    Deposit deposit;
  };

  void put(int column, int row, Deposit deposit);
  void sort();
  void sort_by(int Entry::*key, int first, std::size_t keys);

  Window window_;
  std::size_t capacity_ = 0;
  bool has_overflowed_ = false;
  std::vector<Entry> entries_;
  std::vector<Entry> spare_;
  std::vector<std::uint32_t> places_;
  std::vector<Stretch> stretches_;
};

}  // namespace spt::burn
