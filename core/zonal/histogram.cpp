#include "core/zonal/histogram.h"

#include <queue>
#include <utility>

namespace spt::zonal {
namespace {

// Reads a list from its start.
class BinCursor {
 public:
  BinCursor(const BinList& list, const format::File* file)
      : file_(file), offset_(list.offset), unread_(list.stored), rest_(list.held) {
    if (rest_.empty()) load();
  }

  bool empty() const { return rest_.empty(); }
  const Bin& front() const { return rest_.front(); }
  void pop() {
    rest_ = rest_.subspan(1);
    if (rest_.empty()) load();
  }

 private:
  void load() {
    constexpr std::size_t kBinsAtOnce = 256;
    if (unread_ == 0) return;
    loaded_.resize(std::min(unread_, kBinsAtOnce));
    rest_ = loaded_;
    file_->read(offset_, {reinterpret_cast<std::uint8_t*>(loaded_.data()), rest_.size_bytes()});
    offset_ += rest_.size_bytes();
    unread_ -= loaded_.size();
  }

  const format::File* file_;
  std::uint64_t offset_;
  std::size_t unread_;
  std::vector<Bin> loaded_;
  std::span<const Bin> rest_;
};

}  // namespace

void Histogram::add(const double* values, const double* weights, std::size_t count) {
  constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;  // 2^64 over the golden ratio.
  for (std::size_t i = 0; i < count; ++i) {
    const double value = values[i] + 0.0;  // Makes 0 of -0.
    if (weights != nullptr) {
      if (weights[i] != 0) bins_.push_back({value, weights[i]});
      continue;
    }
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const auto slot =
        static_cast<std::uint16_t>((bits ^ bits >> 32) * kMixer >> (64 - kRecentBits));
    Bin& recent = recent_[slot];
    if (recent.weight == 0) {
      used_slots_.push_back(slot);
    } else if (recent.value != value) {
      bins_.push_back(std::exchange(recent, {}));
    }
    recent = {value, recent.weight + 1};
  }
}

std::vector<Bin> Histogram::take() {
  for (const std::uint16_t slot : used_slots_) bins_.push_back(std::exchange(recent_[slot], {}));
  used_slots_.clear();
  std::ranges::sort(bins_, {}, &Bin::value);
  std::vector<Bin> merged;
  for (auto first = bins_.begin(), end = first; first != bins_.end(); first = end) {
    end =
        std::find_if(first, bins_.end(), [&](const Bin& bin) { return bin.value != first->value; });
    if (end - first == 1) {
      merged.push_back(*first);
      continue;
    }
    std::for_each(first, end, [&](const Bin& bin) { total_.add(bin.weight); });
    total_.move_to(parts_);
    for (const double part : parts_) merged.push_back({first->value, part});
  }
  bins_.clear();
  return merged;
}

BinList BinStore::keep(std::vector<Bin> bins) {
  // A list of a few classes takes less memory than a cursor for it would.
  constexpr std::size_t kAlwaysHeld = 16;
  bins.shrink_to_fit();
  const std::size_t bytes = std::span(bins).size_bytes();
  const std::lock_guard lock(mutex_);
  if (bins.size() <= kAlwaysHeld || held_bytes_ + bytes <= memory_bytes_) {
    held_bytes_ += bytes;
    return {std::move(bins)};
  }
  if (!file_) file_ = scratch_->open("values", format::Access::create);
  file_->write(file_bytes_, {reinterpret_cast<const std::uint8_t*>(bins.data()), bytes});
  return {{}, std::exchange(file_bytes_, file_bytes_ + bytes), bins.size()};
}

void BinStore::release(std::span<const BinList> lists) {
  const std::lock_guard lock(mutex_);
  for (const BinList& list : lists) held_bytes_ -= std::span(list.held).size_bytes();
}

void BinStore::for_each_value(std::span<const BinList> lists,
                              const std::function<void(Bin)>& visit) const {
  std::vector<BinCursor> cursors;
  cursors.reserve(lists.size());
  using Head = std::pair<double, BinCursor*>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  for (const BinList& list : lists) {
    BinCursor& cursor = cursors.emplace_back(list, list.stored > 0 ? file_.get() : nullptr);
    if (!cursor.empty()) heads.emplace(cursor.front().value, &cursor);
  }
  const auto next = [&] {
    BinCursor& cursor = *heads.top().second;
    const Bin bin = cursor.front();
    heads.pop();
    cursor.pop();
    if (!cursor.empty()) heads.emplace(cursor.front().value, &cursor);
    return bin;
  };
  Total total;
  while (!heads.empty()) {
    Bin bin = next();
    if (!heads.empty() && heads.top().first == bin.value) {
      total.clear();
      total.add(bin.weight);
      while (!heads.empty() && heads.top().first == bin.value) total.add(next().weight);
      bin.weight = total.rounded();
    }
    visit(bin);
  }
}

}  // namespace spt::zonal
