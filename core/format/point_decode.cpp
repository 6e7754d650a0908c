// Decodes point chunks with SIMD. Highway compiles this file once for each instruction set.
#include "core/common/highway.h"
#include "core/format/point_codec.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/format/point_decode.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spt::format::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// One axis of a strip between the two passes. The passes are apart so that vector loads never wait
// for the scalar stores that add the high bits of jumps.
struct Axis {
  std::uint32_t* steps;
  std::uint32_t* residuals;  // Null if they are not wanted.
};

// A vector load may reach this far past the word that holds a field.
constexpr std::uint32_t kOverreadWords = 17;
constexpr std::uint32_t kMaxGroupWords = 4 * kGroupPoints;

// Unpacks a group's 32 fields of `width` bits. The fields of one vector lie within that many words,
// plus one, so two loads and two permutations replace a gather.
HWY_INLINE void unpack(const std::uint32_t* words, std::uint32_t width, std::uint32_t* out) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  for (std::uint32_t i = 0; i < kGroupPoints; ++i) out[i] = bit_field(words, i * width, width);
#else
  const hn::ScalableTag<std::uint32_t> d;
  const auto mask = hn::Set(d, static_cast<std::uint32_t>((std::uint64_t{1} << width) - 1));
  const auto lane_bits = hn::Iota(d, 0) * hn::Set(d, width);
  const auto last_bit = hn::Set(d, 31);
  for (std::uint32_t i = 0; i < kGroupPoints; i += static_cast<std::uint32_t>(hn::Lanes(d))) {
    const std::uint32_t* first = words + i * width / 32;
    const auto bit = lane_bits + hn::Set(d, i * width % 32);
    const auto word = hn::IndicesFromVec(d, hn::ShiftRight<5>(bit));
    const auto shift = bit & last_bit;
    const auto low = hn::TableLookupLanes(hn::LoadU(d, first), word) >> shift;
    const auto high = hn::ShiftLeft<1>(hn::TableLookupLanes(hn::LoadU(d, first + 1), word))
                      << (last_bit - shift);
    hn::Store((low | high) & mask, d, out + i);
  }
#endif
}

HWY_INLINE void unpack_group(GroupHeader header, const std::uint32_t* words, std::uint32_t first,
                             const Axis& x, const Axis& y) {
  const std::uint32_t low = header.low_bits();
  const std::uint32_t* residuals = words + std::size_t{2} * low;
  unpack(words, low, x.steps + first);
  unpack(words + low, low, y.steps + first);
  if (x.residuals != nullptr) {
    unpack(residuals, header.residual_x_bits(), x.residuals + first);
    unpack(residuals + header.residual_x_bits(), header.residual_y_bits(), y.residuals + first);
  }
  const std::uint32_t high = header.high_bits();
  std::uint32_t bit = header.high_word() * 32;
  for (std::uint32_t jumps = header.jumps; jumps != 0; jumps &= jumps - 1, bit += 2 * high) {
    const std::uint32_t point = first + static_cast<std::uint32_t>(std::countr_zero(jumps));
    x.steps[point] |= bit_field(words, bit, high) << low;
    y.steps[point] |= bit_field(words, bit + high, high) << low;
  }
}

// Turns coded steps into positions, less 2^31 so that they convert to double as signed integers.
HWY_INLINE void accumulate(std::uint32_t start, std::uint32_t count, std::uint32_t* steps) {
  start ^= 0x80000000U;
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  for (std::uint32_t i = 0; i < count; ++i) steps[i] = start += unzigzag32(steps[i]);
#else
  const hn::ScalableTag<std::uint32_t> d;
  constexpr std::uint32_t kLanes = hn::MaxLanes(d);
  const auto last_lane = hn::IndicesFromVec(d, hn::Set(d, kLanes - 1));
  auto before = hn::Set(d, start);
  for (std::uint32_t i = 0; i < count; i += kLanes) {
    const auto code = hn::Load(d, steps + i);
    auto sum = hn::ShiftRight<1>(code) ^ (hn::Zero(d) - (code & hn::Set(d, 1)));
    // Each lane adds the one 1, 2, 4 and 8 places before it.
    SPT_UNROLL
    for (std::uint32_t distance = 1; distance < kLanes; distance *= 2) {
      const auto earlier = (hn::Iota(d, 0) - hn::Set(d, distance)) & hn::Set(d, kLanes - 1);
      sum += hn::IfThenZeroElse(hn::FirstN(d, distance),
                                hn::TableLookupLanes(sum, hn::IndicesFromVec(d, earlier)));
    }
    hn::Store(before + sum, d, steps + i);
    before += hn::TableLookupLanes(sum, last_lane);
  }
#endif
}

// The vector form of grid_value and add_residual.
HWY_INLINE void to_coordinates(const Axis& axis, std::uint32_t count, double origin,
                               const PointGrid& grid, double* out) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  for (std::uint32_t i = 0; i < count; ++i) {
    const double steps = origin + (axis.steps[i] ^ 0x80000000U);
    out[i] = add_residual(steps / grid.scale, axis.residuals[i]);
  }
#else
  const hn::ScalableTag<double> d;
  const hn::Rebind<std::int64_t, decltype(d)> d64;
  const hn::Rebind<std::int32_t, decltype(d)> d32;
  const hn::Rebind<std::uint32_t, decltype(d)> u32;
  const auto step = hn::Set(d, grid.step);
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto steps = hn::PromoteTo(d, hn::BitCast(d32, hn::Load(u32, axis.steps + i))) +
                       hn::Set(d, origin + 0x1p31);
    const auto estimate = steps * step;
    const auto value =
        hn::MulAdd(hn::NegMulAdd(estimate, hn::Set(d, grid.scale), steps), step, estimate);
    const auto code = hn::Load(u32, axis.residuals + i);
    const auto residual = hn::ShiftRight<1>(code) ^ (hn::Zero(u32) - (code & hn::Set(u32, 1)));
    const auto bits = hn::BitCast(d64, value) + hn::PromoteTo(d64, hn::BitCast(d32, residual));
    hn::Store(hn::BitCast(d, bits), d, out + i);
  }
#endif
}

// Returns the number of points, in whole groups.
HWY_INLINE std::uint32_t unpack_strip(const PointView& points, std::uint32_t strip, const Axis& x,
                                      const Axis& y) {
  const StripEntry entry = points.strip_entry(strip);
  const std::uint32_t groups = divide_up(points.strip_size(strip), kGroupPoints);
  const std::uint32_t* headers = points.words() + entry.first_word;
  const std::uint32_t* payload = headers + std::size_t{2} * groups;
  const std::uint32_t* end = points.words() + points.bytes.size() / 4;
  for (std::uint32_t group = 0; group < groups; ++group) {
    const auto header = load<GroupHeader>(headers + std::size_t{2} * group);
    const std::uint32_t size = header.payload_words();
    if (end - payload >= size + kOverreadWords) {
      unpack_group(header, payload, group * kGroupPoints, x, y);
    } else {
      std::uint32_t padded[kMaxGroupWords + kOverreadWords] = {};
      std::copy_n(payload, size, padded);
      unpack_group(header, padded, group * kGroupPoints, x, y);
    }
    payload += size;
  }
  accumulate(entry.x, groups * kGroupPoints, x.steps);
  accumulate(entry.y, groups * kGroupPoints, y.steps);
  return groups * kGroupPoints;
}

void decode_packed_strip(const PointView& points, std::uint32_t strip, Strip& out) {
  alignas(64) std::uint32_t room[4][kStripPoints];
  const Axis x = {room[0], room[1]};
  const Axis y = {room[2], room[3]};
  const std::uint32_t count = unpack_strip(points, strip, x, y);
  to_coordinates(x, count, points.grid.origin_x, points.grid, out.x);
  to_coordinates(y, count, points.grid.origin_y, points.grid, out.y);
}

}  // namespace

void decode_to_grid(const PointView& points, std::uint32_t strip, StripOnGrid& out) {
  unpack_strip(points, strip, {reinterpret_cast<std::uint32_t*>(out.x), nullptr},
               {reinterpret_cast<std::uint32_t*>(out.y), nullptr});
}

void decode_any_strip(const PointView& points, std::uint32_t strip, Strip& out) {
  if (points.packed) return decode_packed_strip(points, strip, out);
  const Point* __restrict first =
      reinterpret_cast<const Point*>(points.bytes.data()) + std::size_t{strip} * kStripPoints;
  for (std::size_t i = 0, size = points.strip_size(strip); i < size; ++i) {
    out.x[i] = first[i].x;
    out.y[i] = first[i].y;
  }
}

void decode_all_points(const PointView& points, Point* __restrict out) {
  if (!points.packed) {
    std::ranges::copy(points.bytes, reinterpret_cast<std::uint8_t*>(out));
    return;
  }
  Strip decoded;
  for (std::uint32_t strip = 0; strip < points.strip_count(); ++strip) {
    decode_packed_strip(points, strip, decoded);
    for (std::size_t i = 0, size = points.strip_size(strip); i < size; ++i) {
      *out++ = {decoded.x[i], decoded.y[i]};
    }
  }
}

}  // namespace spt::format::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spt::format {

HWY_EXPORT(decode_any_strip);
HWY_EXPORT(decode_all_points);
HWY_EXPORT(decode_to_grid);

void decode_strip(const PointView& points, std::uint32_t strip, Strip& out) {
  HWY_DYNAMIC_DISPATCH(decode_any_strip)(points, strip, out);
}

void decode_strip(const PointView& points, std::uint32_t strip, StripOnGrid& out) {
  HWY_DYNAMIC_DISPATCH(decode_to_grid)(points, strip, out);
}

void decode_points(const PointView& points, Point* out) {
  HWY_DYNAMIC_DISPATCH(decode_all_points)(points, out);
}

}  // namespace spt::format
#endif
