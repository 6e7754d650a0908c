// Checks a point chunk once, so that the decoders on the CPU and the GPU need no bounds checks.
#include "core/format/point_codec.h"

namespace spt::format {
namespace {

// Returns the most bits that a residual has.
std::uint32_t check_packed_structure(const PointView& view) {
  std::uint32_t residual_bits = 0;
  const std::uint64_t word_count = view.bytes.size() / 4;
  std::uint64_t next =
      (sizeof(PackedHeader) + std::uint64_t{view.strip_count()} * sizeof(StripEntry)) / 4;
  const auto require_words = [&](std::uint64_t count) {
    if (next + count > word_count) throw Malformed("its packed points run past their chunk");
  };
  require_words(0);
  for (std::uint32_t strip = 0; strip < view.strip_count(); ++strip) {
    if (view.strip_entry(strip).first_word != next) {
      throw Malformed("strip ", strip, " of its packed points is misplaced");
    }
    const std::uint64_t groups = divide_up(view.strip_size(strip), kGroupPoints);
    require_words(2 * groups);
    const std::uint32_t* headers = view.words() + next;
    next += 2 * groups;
    for (std::uint64_t group = 0; group < groups; ++group) {
      const auto header = load<GroupHeader>(headers + 2 * group);
      residual_bits = std::max({residual_bits, header.residual_x_bits(), header.residual_y_bits()});
      if (std::max(header.low_bits() + header.high_bits(), residual_bits) > 32 ||
          (header.jumps != 0 && header.high_bits() == 0)) {
        throw Malformed("strip ", strip, " of its packed points has impossible field widths");
      }
      next += header.payload_words();
    }
  }
  if (next + 2 != word_count) throw Malformed("its packed points do not match their chunk's size");
  return residual_bits;
}

}  // namespace

PointGrid grid_of(const PackedHeader& header) {
  double scale = 1;
  for (std::uint64_t digit = 0; digit < header.digits; ++digit) scale *= 10;
  return {static_cast<double>(header.origin_x), static_cast<double>(header.origin_y), scale,
          1 / scale};
}

PointView PointView::of_chunk(Codec codec, ByteView bytes, std::uint32_t count) {
  PointView view{bytes, count, codec == Codec::packed_points};
  if (view.packed) {
    constexpr std::int64_t kMaxOrigin = std::int64_t{1} << 50;
    const auto header = ByteReader(bytes).fixed<PackedHeader>();
    if (header.digits > kMaxGridDigits ||
        std::min(header.origin_x, header.origin_y) < -kMaxOrigin ||
        std::max(header.origin_x, header.origin_y) > kMaxOrigin) {
      throw Malformed("its coordinate grid is out of range");
    }
    view.grid = grid_of(header);
    view.residual_bits = check_packed_structure(view);
  } else if (codec != Codec::raw_points) {
    throw Malformed("its points have the unknown codec ", static_cast<int>(codec));
  } else if (bytes.size() != count * sizeof(Point)) {
    throw Malformed("it claims ", count, " points in ", bytes.size(), " bytes");
  }
  return view;
}

PointView PointView::of_points(std::span<const Point> points) {
  return {{reinterpret_cast<const std::uint8_t*>(points.data()), points.size_bytes()},
          static_cast<std::uint32_t>(points.size())};
}

}  // namespace spt::format
