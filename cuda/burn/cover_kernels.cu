// Receives long segments for a canvas that holds only flags.
//
// A steep segment touches another sector of memory with every pixel. So a block of threads gathers
// the segments that cross one square of the canvas, draws them as bits in shared memory, and only
// then writes the flags, a row at a time.
#include "cuda/burn/batch.h"
#include "cuda/runtime/warp.cuh"

namespace spt::cuda {
namespace {

constexpr int kSide = 512;  ///< Pixels.
/// One more than a row needs, so that the words of a column lie in different banks.
constexpr unsigned kRowWords = kSide / 32 + 1;
constexpr unsigned kSquareWords = kSide * kRowWords;
constexpr unsigned kMostGathered = 1024;
/// About as many as a large GPU runs at once. On a small canvas several share a square.
constexpr unsigned kCoveringBlocks = 1024;

/// False only if the segment has no pixel in `square`.
__device__ bool may_cross(const burn::Segment& s, const Window& square) {
  if (burn::misses(s, square)) return false;
  if (greater(burn::magnitude_of(s.from), burn::magnitude_of(s.to)) > 0x1p30) return true;
  // A pixel is within 1.5 of the true line on each axis, and rounding here adds far less than 0.5.
  constexpr double kHalf = kSide / 2.0;
  const Point run = {s.to.x - s.from.x, s.to.y - s.from.y};
  const Point centre = {square.left + kHalf - s.from.x, square.top + kHalf - s.from.y};
  return fabs(run.x * centre.y - run.y * centre.x) <= (fabs(run.x) + fabs(run.y)) * (kHalf + 2);
}

/// Lies in shared memory. All threads of a block call each method together.
struct Square {
  std::uint32_t bits[kSquareWords];
  std::uint32_t gathered[kMostGathered];  ///< Slots of the queue.
  unsigned gathered_count;

  /// Takes the slots from `next` on, until the list may be full, and returns how many it holds.
  __device__ unsigned gather(const Batch& batch, const Window& window, std::uint64_t& next,
                             std::uint64_t end) {
    if (threadIdx.x == 0) gathered_count = 0;
    __syncthreads();
    unsigned count = 0;
    for (; next < end && count + kBlockThreads <= kMostGathered; next += kBlockThreads) {
      const std::uint64_t slot = next + threadIdx.x;
      const bool crosses = slot < end && may_cross(batch.long_segments.slots[slot].segment, window);
      if (crosses) gathered[atomicAdd(&gathered_count, 1U)] = static_cast<std::uint32_t>(slot);
      count += __syncthreads_count(crosses);
    }
    return count;
  }

  __device__ void clear() {
    for (unsigned i = threadIdx.x; i < kSquareWords; i += kBlockThreads) bits[i] = 0;
    __syncthreads();
  }

  __device__ void draw(const Batch& batch, const Window& window, unsigned count) {
    // Few segments are shared out, so that every thread has about four pieces.
    const unsigned shares = clamped(4 * kBlockThreads / count, 1U, kWarpSize);
    for (unsigned piece = threadIdx.x; piece < count * shares; piece += kBlockThreads) {
      burn::walk_centre<false>(batch.long_segments.slots[gathered[piece / shares]].segment,
                               burn::Ends::neither, window,
                               {static_cast<int>(piece % shares), static_cast<int>(shares)},
                               [&](int column, int row, double) {
                                 const auto x = static_cast<unsigned>(column - window.left);
                                 const auto y = static_cast<unsigned>(row - window.top);
                                 atomicOr(bits + y * kRowWords + x / 32, 1U << x % 32);
                               });
    }
    __syncthreads();
  }

  __device__ void write(const burn::Canvas& canvas, const Window& window) const {
    for (int row = static_cast<int>(threadIdx.x / kWarpSize); row < window.height();
         row += kBlockThreads / kWarpSize) {
      const std::uint32_t* words = bits + row * kRowWords;
      if (warp::vote(words[warp::lane() % kRowWords] != 0) == 0) continue;
      std::uint8_t* flags =
          canvas.reached + canvas.index(window.left, window.top + row, 0) + warp::lane();
#pragma unroll
      for (int i = 0; i < kSide / 32; ++i) {
        if ((words[i] >> warp::lane() & 1) != 0) burn::set_reached(flags + 32 * i);
      }
    }
    __syncthreads();
  }
};

__global__ void __launch_bounds__(kBlockThreads)
    cover_squares(const __grid_constant__ Batch batch) {
  __shared__ Square square;
  const std::uint64_t messages = batch.long_segments.size();
  if (messages == 0) return;
  const auto across = divide_up<std::uint64_t>(batch.window.width(), kSide);
  const std::uint64_t squares = across * divide_up<std::uint64_t>(batch.window.height(), kSide);
  const auto slice = round_up<std::uint64_t>(
      divide_up(messages, greater<std::uint64_t>(kCoveringBlocks / squares, 1)), kBlockThreads);
  for (std::uint64_t task = blockIdx.x; task < squares * divide_up(messages, slice);
       task += gridDim.x) {
    Window window = batch.window;
    window.left += static_cast<int>(task % squares % across) * kSide;
    window.top += static_cast<int>(task % squares / across) * kSide;
    window.right = window.left + lesser(kSide, window.right - window.left);
    window.bottom = window.top + lesser(kSide, window.bottom - window.top);
    std::uint64_t next = task / squares * slice;
    const std::uint64_t end = lesser(next + slice, messages);
    bool drawn = false;
    while (next < end) {
      const unsigned count = square.gather(batch, window, next, end);
      if (count == 0) continue;
      if (!drawn) square.clear();
      drawn = true;
      square.draw(batch, window, count);
    }
    if (drawn) square.write(batch.canvas, window);
  }
}

}  // namespace

void cover_long_segments(Launcher& launcher, const Batch& batch) {
  const std::size_t squares = divide_up<std::size_t>(batch.window.width(), kSide) *
                              divide_up<std::size_t>(batch.window.height(), kSide);
  const auto blocks = clamped<std::size_t>(squares, kCoveringBlocks, 8 * kCoveringBlocks);
  launcher.call(cover_squares, blocks * kBlockThreads, batch);
}

}  // namespace spt::cuda
