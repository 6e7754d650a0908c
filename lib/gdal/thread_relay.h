// GDAL's error handlers belong to one thread, and so may its configuration options. This gives our
// other threads the caller's options, and carries their messages back to the caller's handler.
#pragma once

#include <cpl_conv.h>
#include <cpl_error.h>
#include <cpl_string.h>

#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace spt {

class ThreadRelay {
 public:
  /// Gives this thread the options for good, and the relay its messages while the scope lasts.
  class Scope {
   public:
    explicit Scope(ThreadRelay& relay) : handler_(keep, &relay) {
      CPLSetCurrentErrorHandlerCatchDebug(FALSE);
      if (!relay.options_.empty() && std::this_thread::get_id() != relay.caller_)
        CPLSetThreadLocalConfigOptions(std::as_const(relay.options_).List());
    }

   private:
    CPLErrorHandlerPusher handler_;
  };

  ThreadRelay() = default;
  ThreadRelay(const ThreadRelay&) = delete;
  ThreadRelay& operator=(const ThreadRelay&) = delete;
  ~ThreadRelay() { deliver(); }

  /// Reports on this thread what has been kept so far.
  void deliver() {
    std::unique_lock lock(mutex_);
    const std::vector<Message> messages = std::exchange(messages_, {});
    lock.unlock();
    for (const Message& message : messages)
      CPLError(message.level, message.number, "%s", message.text.c_str());
  }

 private:
  struct Message {
    CPLErr level;
    CPLErrorNum number;
    std::string text;
  };

  static void CPL_STDCALL keep(CPLErr level, CPLErrorNum number, const char* text) {
    auto& relay = *static_cast<ThreadRelay*>(CPLGetErrorHandlerUserData());
    const std::lock_guard lock(relay.mutex_);
    relay.messages_.push_back({level, number, text});
  }

  std::thread::id caller_ = std::this_thread::get_id();
  CPLStringList options_{CPLGetThreadLocalConfigOptions()};
  std::mutex mutex_;
  std::vector<Message> messages_;
};

}  // namespace spt
