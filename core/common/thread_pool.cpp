#include "core/common/thread_pool.h"

#include <unistd.h>

#include "core/common/stopwatch.h"

namespace spt {

ThreadPool::ThreadPool(unsigned threads)
    : process_(getpid()), helpers_(std::make_unique<std::vector<std::thread>>()) {
  try {
    for (unsigned thread = 1; thread < threads; ++thread)
      helpers_->emplace_back(&ThreadPool::serve, this);
  } catch (...) {
    dismiss();
    throw;
  }
}

void ThreadPool::dismiss() {
  if (getpid() != process_) {  // A forked child has no such threads to join.
    [[maybe_unused]] const auto* abandoned = helpers_.release();
    return;
  }
  untaken_ = kDismissed;
  untaken_.notify_all();
  for (std::thread& helper : *helpers_) helper.join();
}

void ThreadPool::run(int count, const std::function<void(int)>& body) {
  body_ = &body;
  unfinished_ = count;
  untaken_ = count;
  untaken_.notify_all();
  work();
  while (unfinished_ > 0) std::this_thread::yield();
}

void ThreadPool::work() {
  for (int left = untaken_; left > 0; left = untaken_) {
    if (!untaken_.compare_exchange_weak(left, left - 1)) continue;
    (*body_)(left - 1);
    --unfinished_;
  }
}

void ThreadPool::serve() {
  // Waking is slow too, so a helper stays up a little for the next call.
  constexpr double kSecondsAwake = 300e-6;
  while (untaken_ != kDismissed) {
    work();
    for (const Stopwatch idle; untaken_ == 0 && idle.seconds() < kSecondsAwake;)
      std::this_thread::yield();
    untaken_.wait(0);
  }
}

}  // namespace spt
