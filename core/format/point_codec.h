// The x and y of a block's points, raw or packed. Both are bit-exact.
#pragma once

#include <span>

#include "core/common/box.h"
#include "core/format/chunk.h"
#include "core/format/packed_layout.h"

namespace spt::format {

enum class Encoding { raw, packed };

/// Points that do not pack are stored raw whatever `encoding` says.
EncodedChunk encode_points(std::span<const Point> points, Encoding encoding);

/// A point chunk whose structure has been checked, so that decoding it stays inside its bytes.
struct PointView {
  ByteView bytes;  ///< At least 8-byte aligned.
  std::uint32_t count = 0;
  bool packed = false;
  PointGrid grid{};
  /// No coordinate of a packed chunk is further from its grid than 2^this units in its last place.
  std::uint32_t residual_bits = 0;

  /// Throws Malformed.
  static PointView of_chunk(Codec codec, ByteView bytes, std::uint32_t count);
  static PointView of_points(std::span<const Point> points);

  std::uint32_t strip_count() const { return divide_up(count, kStripPoints); }
  std::uint32_t strip_size(std::uint32_t strip) const {
    return std::min(kStripPoints, count - strip * kStripPoints);
  }
  const std::uint32_t* words() const {
    return reinterpret_cast<const std::uint32_t*>(bytes.data());
  }
  StripEntry strip_entry(std::uint32_t strip) const {
    return load<StripEntry>(&bytes[sizeof(PackedHeader) + strip * sizeof(StripEntry)]);
  }
};

PointGrid grid_of(const PackedHeader& header);

/// One strip of coordinates, laid out for SIMD.
struct alignas(64) Strip {
  double x[kStripPoints];
  double y[kStripPoints];
};

/// Fills the first strip_size(strip) places of `out`, and may change the rest.
void decode_strip(const PointView& points, std::uint32_t strip, Strip& out);

/// The same strip of a packed chunk in steps of its grid, less 2^31, and without the residuals.
struct alignas(64) StripOnGrid {
  std::int32_t x[kStripPoints];
  std::int32_t y[kStripPoints];
};

void decode_strip(const PointView& points, std::uint32_t strip, StripOnGrid& out);

/// Fills `points.count` places of `out`.
void decode_points(const PointView& points, Point* out);

}  // namespace spt::format
