// A cache that forgets what was used longest ago.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

namespace spt {

/// Any number of threads may use it at once.
template <typename Key, typename Value>
class Recent {
 public:
  explicit Recent(std::size_t most_cost) : most_cost_(most_cost) {}

  /// Null if it is not there.
  std::shared_ptr<Value> find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  /// Returns the value that it has for the key, which may be another thread's.
  std::shared_ptr<Value> add(const Key& key, std::shared_ptr<Value> value, std::size_t cost) {
    const std::lock_guard lock(mutex_);
    if (const auto found = places_.find(key); found != places_.end()) return found->second->value;
    entries_.push_front({key, value, cost});
    places_[key] = entries_.begin();
    for (cost_ += cost; cost_ > most_cost_; entries_.pop_back()) {
      cost_ -= entries_.back().cost;
      places_.erase(entries_.back().key);
    }
    return value;
  }

 private:
  struct Entry {
    Key key;
    std::shared_ptr<Value> value;
    std::size_t cost;
  };

  std::size_t most_cost_;
  std::mutex mutex_;
  std::size_t cost_ = 0;
  std::list<Entry> entries_;
  std::map<Key, typename std::list<Entry>::iterator> places_;
};

}  // namespace spt
