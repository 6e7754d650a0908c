// Threads that stay, for work that comes thousands of times a second. To start them each time, as
// parallel_for() does, would take as long as the work.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

namespace spt {

class ThreadPool {
 public:
  /// Starts `threads` - 1 helpers, since the caller of run() works too.
  explicit ThreadPool(unsigned threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() { dismiss(); }

  /// Calls `body`, which must not throw, once for each index below `count`. It never waits for a
  /// thread that has taken no index, so in a forked child the caller does it all.
  void run(int count, const std::function<void(int)>& body);

 private:
  static constexpr int kDismissed = -1;

  void work();
  void serve();
  void dismiss();

  const std::function<void(int)>* body_ = nullptr;
  std::atomic<int> untaken_ = 0;
  std::atomic<int> unfinished_ = 0;
  pid_t process_;
  std::unique_ptr<std::vector<std::thread>> helpers_;
};

}  // namespace spt
