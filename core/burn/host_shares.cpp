#include "core/burn/host_shares.h"

#include <algorithm>
#include <numeric>

namespace spt::burn {

void HostShares::restart(const Window& window, std::size_t capacity) {
  window_ = window;
  capacity_ = capacity;
  has_overflowed_ = false;
  entries_.clear();
}

inline void HostShares::put(int column, int row, Deposit deposit) {
  if (!entries_.empty() && entries_.back().row == row && entries_.back().column == column) {
    entries_.back().deposit = entries_.back().deposit + deposit;
  } else if (entries_.size() < capacity_) {
    entries_.push_back({row, column, deposit});
  } else {
    has_overflowed_ = true;
  }
}

bool HostShares::add_ring(const Outline& ring, bool is_reversed, CellGrounds* grounds) {
  const auto put_signed = [&](int column, int row, Deposit deposit) {
    put(column, row, deposit.negated_if(is_reversed));
  };
  for (std::uint32_t i = 0; i < ring.count && !has_overflowed_;) {
    walk_area(ring.before(i), ring.points[i], window_, grounds, {}, put_signed);
    const Point vertex = ring.points[i++];
    if (grounds != nullptr || !lies_in({vertex.x, vertex.y, 0}, window_)) continue;
    // Most edges of a detailed ring stay in one cell, where walk_area() would do just this.
    const auto column = static_cast<int>(vertex.x);
    const auto row = static_cast<int>(vertex.y);
    Point from = {vertex.x - column, vertex.y - row};
    Deposit sum = {0, 0};
    for (; i < ring.count; ++i) {
      const Point to = {ring.points[i].x - column, ring.points[i].y - row};
      if (!(std::min(to.x, to.y) >= 0 && std::max(to.x, to.y) < 1)) break;
      sum = sum + area::deposit_of(from, to);
      from = to;
    }
    put_signed(column, row, sum);
  }
  return !has_overflowed_;
}

void HostShares::sort_by(int Entry::*key, int first, std::size_t keys) {
  places_.assign(keys, 0);
  for (const Entry& entry : entries_) ++places_[entry.*key - first];
  std::exclusive_scan(places_.begin(), places_.end(), places_.begin(), 0U);
  spare_.resize(entries_.size());
  for (const Entry& entry : entries_) spare_[places_[entry.*key - first]++] = entry;
  entries_.swap(spare_);
}

// A ring has a deposit in each of its rows and columns, so counting is quickest unless a feature
// is in pieces that lie far apart.
void HostShares::sort() {
  constexpr std::size_t kKeysForAnEntry = 8;
  const auto columns = static_cast<std::size_t>(window_.width()) + 1;
  const auto rows = static_cast<std::size_t>(window_.height());
  if (columns + rows > kKeysForAnEntry * entries_.size()) {
    std::ranges::sort(entries_, {}, [](const Entry& e) { return std::pair(e.row, e.column); });
    return;
  }
  sort_by(&Entry::column, window_.left - 1, columns);
  sort_by(&Entry::row, window_.top, rows);
}

const std::vector<Stretch>& HostShares::finish() {
  sort();
  stretches_.clear();
  const auto add = [&](int row, int first, int end, std::uint64_t share) {
    if (first >= window_.left && first < end && share != 0)
      stretches_.push_back({row, first, end, static_cast<std::int64_t>(share)});
  };
  std::uint64_t height = 0;
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const int row = entry->row;
    const int column = entry->column;
    Deposit cell = {0, 0};
    for (; entry != entries_.end() && entry->row == row && entry->column == column; ++entry)
      cell = cell + entry->deposit;
    add(row, column, column + 1, height + cell.area);
    const bool ends_row = entry == entries_.end() || entry->row != row;
    add(row, column + 1, ends_row ? window_.right : entry->column, height + cell.height);
    height = ends_row ? 0 : height + cell.height;
  }
  return stretches_;
}

}  // namespace spt::burn
