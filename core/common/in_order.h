// Produces on many threads and consumes on one, in an order that does not depend on their timing.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "core/common/parallel.h"

namespace spt {

template <typename Item>
class InOrder {
 public:
  /// Hands over an item that takes `bytes` of memory. May wait for room.
  using Emit = std::function<void(Item item, std::size_t bytes)>;
  using Produce = std::function<void(std::size_t task, const Emit& emit)>;
  using Consume = std::function<void(std::size_t task, Item item)>;

  /// This many items of the task that is being consumed may wait, whatever the budget.
  static constexpr std::size_t kItemsOfCurrentTask = 8;

  /// The calling thread consumes all of task 0's items, then task 1's, and so on. Later tasks run
  /// ahead until `budget` bytes are waiting. `tick` gets the task being consumed, several times a
  /// second; it may throw to stop the work.
  static void run(std::size_t tasks, unsigned producers, std::size_t budget, const Produce& produce,
                  const Consume& consume, const std::function<void(std::size_t)>& tick) {
    InOrder self(budget);
    const auto threads = static_cast<unsigned>(std::min<std::size_t>(producers, tasks));
    run_on_threads(threads + 1, [&](unsigned thread, std::atomic<bool>& failed) {
      try {
        if (thread == 0) {
          self.consume_all(tasks, consume, tick, failed);
        } else {
          self.produce_all(tasks, produce, failed);
        }
      } catch (const Stopped&) {
        return;  // The thread that failed reports why.
      }
    });
  }

 private:
  // Not a std::exception, so that a producer's own handlers let it pass.
  struct Stopped {};
  struct Task {
    std::deque<std::pair<Item, std::size_t>> items;
    bool done = false;
  };
  static constexpr std::chrono::milliseconds kPatience{50};

  explicit InOrder(std::size_t budget) : budget_(budget) {}

  void produce_all(std::size_t tasks, const Produce& produce, const std::atomic<bool>& failed) {
    for (std::size_t task = next_++; task < tasks && !failed; task = next_++) {
      produce(task, [&](Item item, std::size_t bytes) {
        std::unique_lock lock(mutex_);
        // The current task must always be able to go on, however much the others have queued.
        const auto has_room = [&] {
          return task == current_ ? waiting_[task].items.size() < kItemsOfCurrentTask
                                  : held_ < budget_;
        };
        while (!failed && !room_.wait_for(lock, kPatience, has_room)) continue;
        if (failed) throw Stopped();
        held_ += bytes;
        waiting_[task].items.emplace_back(std::move(item), bytes);
        if (task == current_) arrived_.notify_one();
      });
      const std::lock_guard lock(mutex_);
      waiting_[task].done = true;
      arrived_.notify_one();
    }
  }

  void consume_all(std::size_t tasks, const Consume& consume,
                   const std::function<void(std::size_t)>& tick, const std::atomic<bool>& failed) {
    while (current_ < tasks && !failed) {
      tick(current_);
      if (std::optional<Item> item = take()) consume(current_, std::move(*item));
    }
  }

  std::optional<Item> take() {
    std::unique_lock lock(mutex_);
    Task& task = waiting_[current_];
    if (!arrived_.wait_for(lock, kPatience, [&] { return task.done || !task.items.empty(); }))
      return std::nullopt;
    room_.notify_all();
    if (task.items.empty()) {
      waiting_.erase(current_++);
      return std::nullopt;
    }
    std::optional<Item> item = std::move(task.items.front().first);
    held_ -= task.items.front().second;
    task.items.pop_front();
    return item;
  }

  std::size_t budget_;
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  std::condition_variable room_;
  std::condition_variable arrived_;
  std::map<std::size_t, Task> waiting_;
  std::size_t current_ = 0;  ///< Changed only by the consumer, under the mutex.
  std::size_t held_ = 0;
};

}  // namespace spt
