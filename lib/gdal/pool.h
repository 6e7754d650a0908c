// Lends out objects that are slow to make and serve one thread at a time, as GDAL's data sets and
// PROJ's transformations do.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace spt {

/// Any thread may borrow. Copies share one pool, which lasts until the last loan has ended.
template <typename T>
class Pool {
 public:
  using Handle = std::shared_ptr<T>;

  /// `make` runs on the borrower's thread whenever nothing is idle.
  explicit Pool(std::function<Handle()> make, std::vector<Handle> idle = {})
      : state_(new State{std::move(make), std::move(idle)}) {}

  /// The object goes back when the last copy of the result is gone.
  Handle borrow() const {
    Handle taken;
    if (const std::lock_guard lock(state_->mutex); !state_->idle.empty()) {
      taken = std::move(state_->idle.back());
      state_->idle.pop_back();
    }
    if (!taken) taken = state_->make();
    return {taken.get(), [state = state_, taken](T* /*returned*/) {
              const std::lock_guard lock(state->mutex);
              state->idle.push_back(taken);
            }};
  }

 private:
  struct State {
    std::function<Handle()> make;
    std::vector<Handle> idle;
    std::mutex mutex{};
  };
  std::shared_ptr<State> state_;
};

}  // namespace spt
