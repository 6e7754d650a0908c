// Produces on many threads and consumes on one, in an order that does not depend on their timing.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "core/common/parallel.h"

namespace spt {

template <typename Item>
class InOrder {
 public:
  /// Hands over an item that takes `bytes` of memory. May wait for room.
  using Emit = std::function<void(Item item, std::size_t bytes)>;
  using Produce = std::function<void(std::size_t task, const Emit& emit)>;
  using Consume = std::function<void(std::size_t task, Item item)>;
  using Tick = std::function<void(std::size_t task)>;
  using Work = std::function<void(const Emit& emit)>;
  /// Gives the work of a task, or null if there are no more. It is called for one task after
  /// another, on any thread but never on two at once, so it may read from a stream.
  using Next = std::function<Work(std::size_t task)>;

  /// This many items of the task that is being consumed may wait, whatever the budget.
  static constexpr std::size_t kItemsOfCurrentTask = 8;

  /// The calling thread consumes all of task 0's items, then task 1's, and so on. Later tasks run
  /// ahead until `budget` bytes are waiting. `tick` gets the task being consumed, several times a
  /// second; it may throw to stop the work. With no producers, the calling thread does it all.
  static void run(const Next& next, unsigned producers, std::size_t budget, const Consume& consume,
                  const Tick& tick) {
    if (producers == 0) return run_here(next, consume, tick);
    InOrder self(budget);
    run_on_threads(producers + 1, [&](unsigned thread, std::atomic<bool>& failed) {
      try {
        if (thread == 0) {
          self.consume_all(consume, tick, failed);
        } else {
          self.produce_all(next, failed);
        }
      } catch (const Stopped&) {
        return;  // The thread that failed reports why.
      }
    });
  }

  /// The same for a known number of tasks.
  static void run(std::size_t tasks, unsigned producers, std::size_t budget, const Produce& produce,
                  const Consume& consume, const Tick& tick) {
    const auto next = [&](std::size_t task) {
      return task < tasks ? Work(std::bind_front(std::cref(produce), task)) : nullptr;
    };
    run(next, std::min<std::size_t>(producers, tasks), budget, consume, tick);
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

  static void run_here(const Next& next, const Consume& consume, const Tick& tick) {
    for (std::size_t task = 0; const Work work = next(task); ++task) {
      tick(task);
      work([&](Item item, std::size_t /*bytes*/) {
        consume(task, std::move(item));
        tick(task);
      });
    }
  }

  std::pair<std::size_t, Work> claim(const Next& next) {
    const std::lock_guard turn(claiming_);
    if (std::exchange(has_ended_, true)) return {};  // It stays so if `next` throws.
    if (Work work = next(claimed_)) {
      has_ended_ = false;
      return {claimed_++, std::move(work)};
    }
    const std::lock_guard lock(mutex_);
    waiting_[claimed_].done = true;
    tasks_ = claimed_;
    arrived_.notify_one();
    return {};
  }

  void produce_all(const Next& next, const std::atomic<bool>& failed) {
    while (!failed) {
      std::size_t task = 0;
      Work work;
      std::tie(task, work) = claim(next);
      if (!work) return;
      work([&](Item item, std::size_t bytes) {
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

  void consume_all(const Consume& consume, const Tick& tick, const std::atomic<bool>& failed) {
    while (current_ < tasks_ && !failed) {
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
  std::mutex claiming_;  ///< Guards the next two.
  std::size_t claimed_ = 0;
  bool has_ended_ = false;
  std::atomic<std::size_t> tasks_ = SIZE_MAX;  ///< Their number, once that is known.
  std::mutex mutex_;
  std::condition_variable room_;
  std::condition_variable arrived_;
  std::map<std::size_t, Task> waiting_;
  std::size_t current_ = 0;  ///< Changed only by the consumer, under the mutex.
  std::size_t held_ = 0;
};

}  // namespace spt
