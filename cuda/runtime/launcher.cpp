#include "cuda/runtime/launcher.h"

#include <cstring>

#include "core/common/pages.h"
#include "core/common/portable.h"

namespace spt::cuda {
namespace {

// Pinning costs by the page, so one huge page is far cheaper than what cudaHostAlloc gives.
std::shared_ptr<std::uint8_t> pinned_memory(std::size_t bytes) {
  bytes = round_up(bytes, kHugePage);
  const HostArray<std::uint8_t> memory = host_array<std::uint8_t>(bytes);
  std::memset(memory.get(), 0, bytes);  // Takes the page faults outside CUDA's lock.
  const OnFirstGpu chosen;
  check(cudaHostRegister(memory.get(), bytes, cudaHostRegisterDefault), "pin host memory");
  return {memory.get(), [memory](std::uint8_t* start) {
            const OnFirstGpu again;
            cudaHostUnregister(start);
          }};
}

}  // namespace

void DeviceMemory::reserve(std::size_t bytes) {
  if (bytes <= size_) return;
  memory_.reset();
  size_ = 0;
  const OnFirstGpu chosen;
  void* memory = nullptr;
  // Any CUDA call may be the first to learn that an earlier kernel has failed.
  const cudaError_t status = cudaMalloc(&memory, bytes);
  check(status, status != cudaErrorMemoryAllocation
                    ? "finish work on the GPU"
                    : cat("allocate ", divide_up<std::size_t>(bytes, 1 << 20), " MiB on the GPU"));
  memory_.reset(static_cast<std::uint8_t*>(memory));
  size_ = bytes;
}

std::size_t DeviceMemory::free_bytes() {
  const OnFirstGpu chosen;
  std::size_t spare = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&spare, &total), "query the GPU's memory");
  return spare;
}

Launcher::Launcher(std::size_t staging_bytes, bool time_kernels)
    : staging_bytes_(round_up<std::size_t>(staging_bytes, 64)),
      time_kernels_(time_kernels),
      staging_(pinned_memory(2 * staging_bytes_)),
      sent_{make_event(cudaEventDisableTiming), make_event(cudaEventDisableTiming)} {
  const OnFirstGpu chosen;
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a CUDA stream");
  stream_.reset(stream);
}

// A transfer may still be reading a staging buffer.
Launcher::~Launcher() {
  cudaStreamSynchronize(stream_.get());
}

Launcher::Event Launcher::make_event(unsigned flags) {
  const OnFirstGpu chosen;
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "create a CUDA event");
  return Event(event);
}

void Launcher::send() {
  if (filled_ == 0) return;
  const OnFirstGpu chosen;
  check(cudaMemcpyAsync(target_, buffer(), filled_, cudaMemcpyHostToDevice, stream_.get()),
        "copy to the GPU");
  check(cudaEventRecord(sent_[current_].get(), stream_.get()), "copy to the GPU");
  current_ = 1 - current_;
  filled_ = 0;
}

void Launcher::upload(void* target, const void* source, std::size_t bytes) {
  auto* to = static_cast<std::uint8_t*>(target);
  const auto* from = static_cast<const std::uint8_t*>(source);
  if (bytes > 0 && to != target_ + filled_) send();
  while (bytes > 0) {
    if (filled_ == 0) {
      check(cudaEventSynchronize(sent_[current_].get()), "finish work on the GPU");
      target_ = to;
    }
    const std::size_t size = std::min(bytes, staging_bytes_ - filled_);
    if (from != buffer() + filled_) std::memcpy(buffer() + filled_, from, size);
    filled_ += size;
    to += size;
    from += size;
    bytes -= size;
    if (filled_ == staging_bytes_) send();
  }
}

std::uint8_t* Launcher::room(std::size_t bytes) {
  if (filled_ + bytes > staging_bytes_) send();
  if (filled_ == 0) check(cudaEventSynchronize(sent_[current_].get()), "finish work on the GPU");
  return buffer() + filled_;
}

void Launcher::zero(void* target, std::size_t bytes) {
  send();
  const OnFirstGpu chosen;
  if (bytes > 0) check(cudaMemsetAsync(target, 0, bytes, stream_.get()), "clear GPU memory");
}

void Launcher::begin_kernel() {
  send();
  end_kernel();
}

void Launcher::end_kernel() {
  if (!time_kernels_) return;
  check(cudaEventRecord(kernel_times_.emplace_back(make_event(cudaEventDefault)).get(),
                        stream_.get()),
        "time a kernel");
}

void Launcher::launch(const void* kernel, std::size_t threads, const void* arguments) {
  if (threads == 0) return;
  const OnFirstGpu chosen;
  const dim3 blocks(static_cast<unsigned>(divide_up<std::size_t>(threads, kBlockThreads)));
  void* argument_list[] = {const_cast<void*>(arguments)};
  if (time_kernels_) {
    // Asking loads the kernel, which is no part of its running time.
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
  }
  begin_kernel();
  check(cudaLaunchKernel(kernel, blocks, dim3(kBlockThreads), argument_list, 0, stream_.get()),
        "launch a kernel");
  end_kernel();
}

const std::uint8_t* Launcher::download(const void* source, std::size_t bytes) {
  send();
  const OnFirstGpu chosen;
  std::uint8_t* landing = buffer();
  check(cudaMemcpyAsync(landing, source, bytes, cudaMemcpyDeviceToHost, stream_.get()),
        "copy from the GPU");
  wait();
  current_ = 1 - current_;
  return landing;
}

void Launcher::download_to(void* target, const void* source, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += staging_bytes_) {
    const std::size_t size = std::min(staging_bytes_, bytes - done);
    std::memcpy(static_cast<char*>(target) + done,
                download(static_cast<const char*>(source) + done, size), size);
  }
}

void Launcher::wait() {
  send();
  check(cudaStreamSynchronize(stream_.get()), "finish work on the GPU");
}

double Launcher::take_kernel_seconds() {
  wait();
  double seconds = 0;
  for (std::size_t i = 0; i + 1 < kernel_times_.size(); i += 2) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, kernel_times_[i].get(), kernel_times_[i + 1].get()),
          "time a kernel");
    seconds += milliseconds / 1000.0;
  }
  kernel_times_.clear();
  return seconds;
}

}  // namespace spt::cuda
