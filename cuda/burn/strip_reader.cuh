// A warp decodes one strip of a point chunk, a group of 32 points at a time.
#pragma once

#include "cuda/burn/batch.h"
#include "cuda/runtime/warp.cuh"

namespace spt::cuda {

class StripReader {
 public:
  static_assert(format::kGroupPoints == kWarpSize && format::kStripPoints == kWarpSize * kWarpSize);

  __device__ StripReader(const BlockTask& block, std::uint32_t strip) {
    if (!block.packed) return;
    constexpr std::size_t kHeaderWords = sizeof(format::PackedHeader) / sizeof(std::uint32_t);
    const auto* entries = reinterpret_cast<const format::StripEntry*>(block.chunk + kHeaderWords);
    const format::StripEntry entry = entries[strip];
    const std::uint32_t points =
        lesser(format::kStripPoints, block.point_count - strip * format::kStripPoints);
    const std::uint32_t groups = divide_up(points, format::kGroupPoints);
    const auto* headers =
        reinterpret_cast<const format::GroupHeader*>(block.chunk + entry.first_word);
    if (warp::lane() < groups) header_ = headers[warp::lane()];
    const std::uint32_t size = header_.payload_words();
    words_ = block.chunk + entry.first_word;
    first_bit_ = 32 * (2 * groups + warp::running_sum(size) - size);
    x_ = entry.x;
    y_ = entry.y;
  }

  /// A point of a packed block as far as it is cheap to decode.
  struct OnGrid {
    std::uint32_t x;  ///< In grid steps from the origin.
    std::uint32_t y;
    std::uint32_t widths;     ///< Those of its group's header.
    std::uint32_t first_bit;  ///< Of its group's payload.
  };

  /// The point at `index` in a packed block. Groups are read in order; a lane past the end gets any
  /// point.
  __device__ OnGrid read_on_grid(std::uint32_t index) {
    const unsigned group = index / kWarpSize % kWarpSize;
    const format::GroupHeader header = warp::from_lane(header_, group);
    const std::uint32_t first_bit = warp::from_lane(first_bit_, group);
    const std::uint32_t low = header.low_bits();
    std::uint32_t step_x = field(first_bit, low);
    std::uint32_t step_y = field(first_bit + 32 * low, low);
    if ((header.jumps >> warp::lane() & 1) != 0) {
      const std::uint32_t high = header.high_bits();
      const std::uint32_t bit = first_bit + 32 * header.high_word() +
                                2 * high * __popc(header.jumps & warp::lanes_below());
      step_x |= format::bit_field(words_, bit, high) << low;
      step_y |= format::bit_field(words_, bit + high, high) << low;
    }
    const std::uint32_t x = x_ + warp::running_sum(format::unzigzag32(step_x));
    const std::uint32_t y = y_ + warp::running_sum(format::unzigzag32(step_y));
    x_ = warp::from_lane(x, kWarpSize - 1);
    y_ = warp::from_lane(y, kWarpSize - 1);
    return {x, y, header.widths, first_bit};
  }

  /// Any lanes may call this, without the others.
  __device__ Point exactly(const OnGrid& point, const format::PointGrid& grid) const {
    const format::GroupHeader header = {0, point.widths};
    const std::uint32_t first_bit = point.first_bit + 64 * header.low_bits();
    const std::uint32_t residual_x = field(first_bit, header.residual_x_bits());
    const std::uint32_t residual_y =
        field(first_bit + 32 * header.residual_x_bits(), header.residual_y_bits());
    return {format::add_residual(format::grid_value(grid.origin_x + point.x, grid), residual_x),
            format::add_residual(format::grid_value(grid.origin_y + point.y, grid), residual_y)};
  }

  /// The same for any block, and exact.
  __device__ Point read(const BlockTask& block, std::uint32_t index) {
    if (block.packed) return exactly(read_on_grid(index), block.grid);
    const double2 raw = __ldcs(reinterpret_cast<const double2*>(block.chunk) +
                               lesser(index, block.point_count - 1));
    return {raw.x, raw.y};
  }

 private:
  /// This lane's field, of 32 that start at `first_bit`.
  __device__ std::uint32_t field(std::uint32_t first_bit, std::uint32_t width) const {
    __builtin_assume(__isGlobal(words_));
    return format::bit_field(words_, first_bit + warp::lane() * width, width);
  }

  const std::uint32_t* words_ = nullptr;
  // Lane i keeps group i's header, and the bit of the strip at which its payload starts.
  format::GroupHeader header_ = {0, 0};
  std::uint32_t first_bit_ = 0;
  // The last point read, in grid steps.
  std::uint32_t x_ = 0;
  std::uint32_t y_ = 0;
};

}  // namespace spt::cuda
