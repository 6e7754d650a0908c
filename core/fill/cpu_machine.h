// Runs steps on the cores, each thread taking some of their lines.
#pragma once

#include <cstring>
#include <optional>

#include "core/common/thread_pool.h"
#include "core/fill/machine.h"

namespace spt::fill {

// Less work than this does not pay for handing it to another thread.
inline constexpr std::size_t kPlacesPerThread = 1 << 13;

// The step is a copy, so that the compiler sees that no store changes it.
template <typename Kind>
void run_lines(const Kind step, int first, int end, int length) {
  for (int line = first; line < end; ++line) {
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (int place = 0; place < length; ++place) step(line, place);
  }
}

template <typename Steps>
class CpuMachine : public MachineFor<Steps> {
 public:
  explicit CpuMachine(unsigned threads) : threads_(threads) {}

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    return allocate_pages(bytes, Contents::zeros);
  }
  void upload(void* target, const void* source, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(target, source, bytes);
  }
  void download(void* target, const void* source, std::size_t bytes) override {
    upload(target, source, bytes);
  }

  void run(const Steps& step) override {
    const Extent extent = std::visit([](const auto& kind) { return kind.extent(); }, step);
    const auto lines = static_cast<std::size_t>(extent.lines);
    const std::size_t parts = clamped<std::size_t>(
        lines * static_cast<std::size_t>(extent.length) / kPlacesPerThread, 1, threads_);
    const auto run_part = [&](int part) {
      const auto first = static_cast<int>(lines * part / parts);
      const auto end = static_cast<int>(lines * (part + 1) / parts);
      std::visit([&](const auto& kind) { run_lines(kind, first, end, extent.length); }, step);
    };
    if (parts == 1) return run_part(0);
    if (!pool_) pool_.emplace(threads_);
    pool_->run(static_cast<int>(parts), run_part);
  }

 private:
  unsigned threads_;
  std::optional<ThreadPool> pool_;  ///< A solve has thousands of steps.
};

}  // namespace spt::fill
