// GDAL builds a coordinate transformation on the PROJ context of the thread that asks for it, and
// frees that context when the thread ends. Another thread may use the transformation, but some of
// its parts, such as an axis swap, go on writing to the first context. So each transformation that
// changes threads is made on a thread of its own, which then only waits to destroy it.
#pragma once

#include <unistd.h>

#include <future>
#include <memory>
#include <thread>

#include "lib/gdal/thread_relay.h"

namespace spt {

/// `make` returns a shared_ptr, or throws.
template <typename Make>
auto make_on_own_thread(Make make) -> decltype(make()) {
  using Pointer = decltype(make());
  struct Owner {
    pid_t process = getpid();
    std::promise<void> released;
    std::thread thread;
  };
  ThreadRelay relay;
  std::promise<typename Pointer::element_type*> made;
  auto result = made.get_future();
  const std::shared_ptr<Owner> owner(new Owner, [](Owner* ending) {
    if (ending->process != getpid()) return;  // A forked child has no such thread.
    ending->released.set_value();
    if (ending->thread.joinable()) ending->thread.join();
    delete ending;
  });
  owner->thread = std::thread(
      [&make, &relay, made = std::move(made), released = owner->released.get_future()]() mutable {
        Pointer object;
        try {
          const ThreadRelay::Scope relayed(relay);
          object = make();
        } catch (...) {
          return made.set_exception(std::current_exception());
        }
        made.set_value(object.get());
        released.wait();
      });
  return Pointer(owner, result.get());
}

}  // namespace spt
