// Calls on the GPU in the style of remote procedure calls (Ohshima et al.): typed, asynchronous and
// in order. This is the only code that handles streams, transfers and CUDA's error codes.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "cuda/runtime/check.h"
#include "cuda/runtime/first_gpu.h"

namespace spt::cuda {

inline constexpr unsigned kWarpSize = 32;
inline constexpr unsigned kBlockThreads = 128;

class DeviceMemory {
 public:
  /// Makes room for `bytes`. If that takes a new allocation, it waits for the GPU and the contents
  /// are lost.
  void reserve(std::size_t bytes);
  std::size_t size() const { return size_; }
  /// What the GPU has left.
  static std::size_t free_bytes();

  template <typename T>
  T* as(std::size_t offset = 0) const {
    return reinterpret_cast<T*>(memory_.get() + offset);
  }
  template <typename T>
  T* reserved(std::size_t count) {
    reserve(count * sizeof(T));
    return as<T>();
  }

  /// Makes room for `count` items in each of several arrays, and points to them. Their types come
  /// in
  /// order of falling alignment.
  template <typename... Items>
  void share_out(std::size_t count, Items*&... arrays) {
    reserve(count * (sizeof(Items) + ...));
    std::size_t offset = 0;
    ((arrays = as<Items>(offset), offset += count * sizeof(Items)), ...);
  }

 private:
  struct Free {
    void operator()(std::uint8_t* memory) const {
      const OnFirstGpu chosen;
      cudaFree(memory);
    }
  };
  std::unique_ptr<std::uint8_t, Free> memory_;
  std::size_t size_ = 0;
};

/// One stream, and two pinned staging buffers through which its transfers pass in turn. For one
/// thread.
class Launcher {
 public:
  Launcher(std::size_t staging_bytes, bool time_kernels);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  /// The source may be reused at once. Uploads to consecutive addresses travel together.
  void upload(void* target, const void* source, std::size_t bytes);
  /// Where to put up to staging_bytes() so that their upload, if it is the next call, needs no
  /// copy.
  std::uint8_t* room(std::size_t bytes);
  void zero(void* target, std::size_t bytes);

  /// Runs `kernel` on at least `threads` threads, in blocks of kBlockThreads.
  template <typename Arguments>
  void call(void (*kernel)(Arguments), std::size_t threads, const Arguments& arguments) {
    static_assert(std::is_trivially_copyable_v<Arguments>);
    launch(reinterpret_cast<const void*>(kernel), threads, &arguments);
  }

  /// Runs a library's routine, such as one of CUB's, that takes a stream and returns a status.
  template <typename Routine>
  void call_library(std::string_view action, Routine routine) {
    const OnFirstGpu chosen;
    begin_kernel();
    check(routine(stream_.get()), action);
    end_kernel();
  }

  /// Waits for everything so far. The bytes, at most staging_bytes(), last until the next transfer
  /// but one.
  const std::uint8_t* download(const void* source, std::size_t bytes);
  /// Waits likewise, and copies any number of bytes.
  void download_to(void* target, const void* source, std::size_t bytes);
  template <typename T>
  T fetch(const T* source) {
    return *reinterpret_cast<const T*>(download(source, sizeof(T)));
  }
  void wait();

  std::size_t staging_bytes() const { return staging_bytes_; }
  /// The GPU's own time in kernels since the last call, if they are timed. Waits.
  double take_kernel_seconds();

 private:
  struct Destroy {
    void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
    void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
  };
  using Event = std::unique_ptr<CUevent_st, Destroy>;

  static Event make_event(unsigned flags);
  std::uint8_t* buffer() const { return staging_.get() + current_ * staging_bytes_; }
  void send();
  void launch(const void* kernel, std::size_t threads, const void* arguments);
  void begin_kernel();
  void end_kernel();

  std::size_t staging_bytes_;
  bool time_kernels_;
  std::shared_ptr<std::uint8_t> staging_;
  std::unique_ptr<CUstream_st, Destroy> stream_;
  std::array<Event, 2> sent_;  ///< For each buffer: the end of its last transfer.
  std::size_t current_ = 0;
  std::size_t filled_ = 0;
  std::uint8_t* target_ = nullptr;   ///< Where the current buffer's first byte goes.
  std::vector<Event> kernel_times_;  ///< Starts and ends in turn.
};

}  // namespace spt::cuda
