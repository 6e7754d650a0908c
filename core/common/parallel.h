// Runs work on several threads and carries the first exception back to the caller.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

namespace spt {

/// The cores this process may use: its affinity mask, capped by a control group's CPU quota.
unsigned available_cores();

/// Calls body(0) on this thread and body(1) to body(threads - 1) on others, and waits for all.
/// When one throws, `failed` is set so that the others can stop early.
void run_on_threads(unsigned threads,
                    const std::function<void(unsigned thread, std::atomic<bool>& failed)>& body);

/// Long work calls this often. It throws if the work is to stop.
using Checkpoint = std::function<void()>;

/// Like run_on_threads(), for work that must stop soon after `tick` or another thread throws.
/// `tick` runs on this thread: at its checkpoints, and many times a second while it waits for the
/// others.
void run_watched(unsigned threads,
                 const std::function<void(unsigned thread, const Checkpoint& checkpoint)>& body,
                 const std::function<void()>& tick);

/// Calls body(index, thread) once for each index below `count`, handing indices out in order.
void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t index, unsigned thread)>& body);

}  // namespace spt
