#include "core/common/parallel.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <exception>
#include <fstream>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace spt {

unsigned available_cores() {
  unsigned cores = std::thread::hardware_concurrency();
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cores = static_cast<unsigned>(CPU_COUNT(&allowed));
  }
  std::ifstream limit("/sys/fs/cgroup/cpu.max");
  double quota = 0;
  double period = 0;
  if (limit >> quota >> period && quota > 0 && period > 0) {
    cores = std::min(cores, static_cast<unsigned>(std::ceil(quota / period)));
  }
  return std::max(cores, 1U);
}

void run_on_threads(unsigned threads,
                    const std::function<void(unsigned, std::atomic<bool>&)>& body) {
  std::atomic<bool> failed = false;
  std::exception_ptr first_error;
  std::once_flag error_kept;
  const auto keep_error = [&] {
    std::call_once(error_kept, [&] { first_error = std::current_exception(); });
    failed = true;
  };
  const auto guarded = [&](unsigned thread) {
    try {
      body(thread, failed);
    } catch (...) {
      keep_error();
    }
  };
  {
    std::vector<std::jthread> others;
    try {
      for (unsigned thread = 1; thread < threads; ++thread) others.emplace_back(guarded, thread);
    } catch (const std::system_error&) {
      keep_error();
    }
    guarded(0);
  }
  if (first_error) std::rethrow_exception(first_error);
}

void run_watched(unsigned threads, const std::function<void(unsigned, const Checkpoint&)>& body,
                 const std::function<void()>& tick) {
  struct Stopped {};  // The thread that failed reports why.
  constexpr std::chrono::milliseconds kPatience{20};
  std::mutex mutex;
  std::condition_variable ended;
  unsigned working = threads;
  run_on_threads(threads, [&](unsigned thread, std::atomic<bool>& failed) {
    const Checkpoint checkpoint = [&] {
      if (failed) throw Stopped();
      if (thread == 0) tick();
    };
    try {
      body(thread, checkpoint);
      std::unique_lock lock(mutex);
      if (--working == 0) ended.notify_one();
      while (thread == 0 && !ended.wait_for(lock, kPatience, [&] { return working == 0; })) {
        lock.unlock();
        checkpoint();
        lock.lock();
      }
    } catch (const Stopped&) {
      return;
    }
  });
}

void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t, unsigned)>& body) {
  std::atomic<std::size_t> next = 0;
  run_on_threads(static_cast<unsigned>(std::min<std::size_t>(threads, count)),
                 [&](unsigned thread, std::atomic<bool>& failed) {
                   for (std::size_t index = next++; index < count && !failed; index = next++) {
                     body(index, thread);
                   }
                 });
}

}  // namespace spt
