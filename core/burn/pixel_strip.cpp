// Highway compiles this file once for each instruction set.
#include "core/burn/pixel_strip.h"

#include "core/common/highway.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/burn/pixel_strip.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spt::burn::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

std::uint32_t strip_to_pixels(const Affine& to_pixel, std::uint32_t count, format::Strip& strip,
                              StripMask& moved) {
  const Affine affine = to_pixel;
  const hn::ScalableTag<double> d;
  const std::size_t lanes = hn::Lanes(d);
  const std::size_t padded = round_up<std::size_t>(count, 64);
  std::fill(strip.x + count, strip.x + padded, 0.0);
  std::fill(strip.y + count, strip.y + padded, 0.0);
  for (std::size_t i = 0; i < padded; ++i) {
    const Point pixel = affine({strip.x[i], strip.y[i]});
    strip.x[i] = pixel.x;
    strip.y[i] = pixel.y;
  }

  const auto infinity = hn::Set(d, kInfinity);
  std::size_t drawable_count = 0;
  for (std::size_t word = 0; word < padded / 64; ++word) {
    std::uint64_t stayed = 0;
    for (std::size_t bit = 0; bit < 64; bit += lanes) {
      const std::size_t i = 64 * word + bit;
      const auto x = hn::Floor(hn::Load(d, strip.x + i));
      const auto y = hn::Floor(hn::Load(d, strip.y + i));
      const auto drawable = hn::And(hn::Abs(x) < infinity, hn::Abs(y) < infinity);
      drawable_count += hn::CountTrue(d, drawable);
      if (i == 0) continue;  // The first vector has no point before it, and counts as moved.
      const auto same = hn::And(x == hn::Floor(hn::LoadU(d, strip.x + i - 1)),
                                y == hn::Floor(hn::LoadU(d, strip.y + i - 1)));
      std::uint8_t bits[8] = {};
      hn::StoreMaskBits(d, hn::And(same, drawable), bits);
      stayed |= std::uint64_t{bits[0]} << bit;
    }
    moved.words[word] = ~stayed;
  }
  return static_cast<std::uint32_t>(padded - drawable_count);
}

namespace {

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::ScalableTag<std::int32_t> kIntegers;
using Floats = hn::Vec<decltype(kFloats)>;

template <typename Tag>
HWY_INLINE std::uint64_t bits_of(Tag tag, hn::Mask<Tag> mask) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(tag, mask, bytes);
  return format::load<std::uint16_t>(bytes);
}

HWY_INLINE Floats cubic_at(const PixelEstimate::Axis& axis, Floats u, Floats v) {
  const float* factor = axis.factors;
  Floats value = hn::Set(kFloats, *factor++);
  SPT_UNROLL
  for (int terms = 2; terms <= PixelEstimate::kDegree + 1; ++terms) {
    Floats inner = hn::Set(kFloats, *factor++);
    SPT_UNROLL
    for (int j = 1; j < terms; ++j) inner = hn::MulAdd(inner, v, hn::Set(kFloats, *factor++));
    value = hn::MulAdd(value, u, inner);
  }
  return value;
}

// Stores the pixels along one axis, and returns which of them can be trusted. NaN cannot.
HWY_INLINE auto estimate_axis(const PixelEstimate::Axis& axis, Floats u, Floats v,
                              std::int32_t* out) {
  const Floats value = cubic_at(axis, u, v);
  const Floats whole = hn::Floor(value);
  hn::Store(hn::ConvertTo(kIntegers, whole) + hn::Set(kIntegers, axis.first_pixel), kIntegers, out);
  return hn::Abs(value - whole - hn::Set(kFloats, 0.5F)) <= hn::Set(kFloats, axis.trusted);
}

// Along one axis: which pixels, with the ones before them, come near the range from `first` to
// `end`.
HWY_INLINE auto nears_range(const std::int32_t* at, int first, int end) {
  constexpr int kMargin = 2;
  const auto here = hn::Load(kIntegers, at);
  const auto before = hn::LoadU(kIntegers, at - 1);
  return hn::And(hn::Max(here, before) > hn::Set(kIntegers, first - kMargin - 1),
                 hn::Min(here, before) - hn::Set(kIntegers, kMargin) < hn::Set(kIntegers, end));
}

// Each point's offset from the centre of the estimate, and zeros up to a multiple of 64.
HWY_INLINE void read_variables(const PixelEstimate& estimate, const format::PointView& points,
                               std::uint32_t strip, float* __restrict across,
                               float* __restrict down) {
  const std::uint32_t count = points.strip_size(strip);
  const std::uint32_t padded = round_up(count, 64U);
  if (estimate.on_grid) {
    format::StripOnGrid on_grid;
    format::decode_strip(points, strip, on_grid);
    // The difference wraps round only for a point outside its block's box, in a forged file.
    const auto from = [](std::int32_t centre, std::int32_t position) {
      return static_cast<float>(static_cast<std::int32_t>(static_cast<std::uint32_t>(position) -
                                                          static_cast<std::uint32_t>(centre)));
    };
    for (std::uint32_t i = 0; i < count; ++i) {
      across[i] = from(estimate.x.centre_on_grid, on_grid.x[i]);
      down[i] = from(estimate.y.centre_on_grid, on_grid.y[i]);
    }
  } else {
    format::Strip decoded;
    format::decode_strip(points, strip, decoded);
    for (std::uint32_t i = 0; i < count; ++i) {
      across[i] = static_cast<float>(decoded.x[i] - estimate.x.centre);
      down[i] = static_cast<float>(decoded.y[i] - estimate.y.centre);
    }
  }
  std::fill(across + count, across + padded, 0.0F);
  std::fill(down + count, down + padded, 0.0F);
}

}  // namespace

bool places_by_estimate(const PixelEstimate& given, const format::PointView& points, float* x,
                        float* y) {
  const PixelEstimate estimate = given;
  const Floats limit = hn::Set(kFloats, 0x1p24F);
  auto is_near = hn::Eq(limit, limit);
  for (std::uint32_t strip = 0; strip < points.strip_count(); ++strip) {
    read_variables(estimate, points, strip, x, y);
    for (std::size_t i = 0; i < points.strip_size(strip); i += hn::Lanes(kFloats)) {
      const Floats u = hn::LoadU(kFloats, x + i) * hn::Set(kFloats, estimate.x.scale);
      const Floats v = hn::LoadU(kFloats, y + i) * hn::Set(kFloats, estimate.y.scale);
      const Floats across = cubic_at(estimate.x, u, v);
      const Floats down = cubic_at(estimate.y, u, v);
      is_near = hn::And(is_near, hn::Abs(across) + hn::Abs(down) < limit);
      hn::StoreU(across, kFloats, x + i);
      hn::StoreU(down, kFloats, y + i);
    }
    x += format::kStripPoints;
    y += format::kStripPoints;
  }
  return hn::AllTrue(kFloats, is_near);
}

bool strip_by_estimate(const PixelEstimate& given, const format::PointView& points,
                       std::uint32_t strip, PixelStrip& out, StripMask& doubtful) {
  const PixelEstimate estimate = given;
  const std::uint32_t count = points.strip_size(strip);
  const std::uint32_t padded = round_up(count, 64U);
  alignas(64) float across[format::kStripPoints];
  alignas(64) float down[format::kStripPoints];
  read_variables(estimate, points, strip, across, down);

  std::uint64_t any = 0;
  for (std::uint32_t first = 0; first < padded; first += 64) {
    std::uint64_t trusted = count - first < 64 ? ~std::uint64_t{0} << (count - first) : 0;
    for (std::size_t bit = 0; bit < 64; bit += hn::Lanes(kFloats)) {
      const std::size_t i = first + bit;
      const Floats u = hn::Load(kFloats, across + i) * hn::Set(kFloats, estimate.x.scale);
      const Floats v = hn::Load(kFloats, down + i) * hn::Set(kFloats, estimate.y.scale);
      trusted |= bits_of(kFloats, hn::And(estimate_axis(estimate.x, u, v, out.columns() + i),
                                          estimate_axis(estimate.y, u, v, out.rows() + i)))
                 << bit;
    }
    any |= doubtful.words[first / 64] = ~trusted;
  }
  return any != 0;
}

void compare_with_previous(PixelStrip& pixels, std::uint32_t count, StripMask& moved,
                           StripMask& leapt) {
  for (std::uint32_t first = 0; first < count; first += 64) {
    std::uint64_t moves = 0;
    std::uint64_t leaps = 0;
    for (std::size_t bit = 0; bit < 64; bit += hn::Lanes(kIntegers)) {
      const std::int32_t* column = pixels.columns() + first + bit;
      const std::int32_t* row = pixels.rows() + first + bit;
      const auto step = hn::Abs(hn::Load(kIntegers, column) - hn::LoadU(kIntegers, column - 1)) |
                        hn::Abs(hn::Load(kIntegers, row) - hn::LoadU(kIntegers, row - 1));
      moves |= bits_of(kIntegers, step > hn::Zero(kIntegers)) << bit;
      leaps |= bits_of(kIntegers, step > hn::Set(kIntegers, 1)) << bit;
    }
    moved.words[first / 64] = moves;
    leapt.words[first / 64] = leaps;
  }
}

void find_near_window(PixelStrip& pixels, std::uint32_t count, const Window& window,
                      StripMask& near) {
  for (std::uint32_t first = 0; first < count; first += 64) {
    std::uint64_t bits = 0;
    for (std::size_t bit = 0; bit < 64; bit += hn::Lanes(kIntegers)) {
      bits |=
          bits_of(kIntegers,
                  hn::And(nears_range(pixels.columns() + first + bit, window.left, window.right),
                          nears_range(pixels.rows() + first + bit, window.top, window.bottom)))
          << bit;
    }
    near.words[first / 64] = bits;
  }
}

}  // namespace spt::burn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spt::burn {

HWY_EXPORT(strip_to_pixels);
HWY_EXPORT(strip_by_estimate);
HWY_EXPORT(places_by_estimate);
HWY_EXPORT(compare_with_previous);
HWY_EXPORT(find_near_window);

void find_near(PixelStrip& pixels, std::uint32_t count, const Window& window, StripMask& near) {
  HWY_DYNAMIC_DISPATCH(find_near_window)(pixels, count, window, near);
}

bool estimate_strip(const PixelEstimate& estimate, const format::PointView& points,
                    std::uint32_t strip, PixelStrip& out, StripMask& doubtful) {
  return HWY_DYNAMIC_DISPATCH(strip_by_estimate)(estimate, points, strip, out, doubtful);
}

bool estimate_places(const PixelEstimate& estimate, const format::PointView& points, float* x,
                     float* y) {
  return HWY_DYNAMIC_DISPATCH(places_by_estimate)(estimate, points, x, y);
}

void compare_pixels(PixelStrip& pixels, std::uint32_t count, StripMask& moved, StripMask& leapt) {
  HWY_DYNAMIC_DISPATCH(compare_with_previous)(pixels, count, moved, leapt);
}

std::uint32_t to_pixel_space(const Affine& to_pixel, std::uint32_t count, format::Strip& strip,
                             StripMask& moved) {
  return HWY_DYNAMIC_DISPATCH(strip_to_pixels)(to_pixel, count, strip, moved);
}

}  // namespace spt::burn
#endif
