#include "core/format/column_codec.h"

#include <zstd.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <numeric>

#include "core/common/box.h"
#include "core/format/checksum.h"

namespace spt::format {
namespace {

constexpr int kZstdLevel = 3;
constexpr std::uint8_t kDeltaFlag = 0x80;

// Arithmetic on words wraps, so any 64-bit pattern survives.
std::uint64_t as_unsigned(std::int64_t word) {
  return static_cast<std::uint64_t>(word);
}

struct Frame {
  std::int64_t base = 0;
  unsigned width = 0;  // Bytes.
};

Frame frame_of(std::span<const std::int64_t> values) {
  if (values.empty()) return {};
  const auto [low, high] = std::ranges::minmax(values);
  return {low, static_cast<unsigned>(std::bit_width(as_unsigned(high) - as_unsigned(low)) + 7) / 8};
}

// Stores offsets from the smallest value, or from the smallest step if that is narrower, one byte
// plane after another: zstd finds far more in planes than in interleaved bytes.
void write_integers(ByteWriter& out, std::span<const std::int64_t> values) {
  Frame frame = frame_of(values);
  std::vector<std::int64_t> steps(frame.width == 0 ? 0 : values.size() - 1);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    steps[i] = static_cast<std::int64_t>(as_unsigned(values[i + 1]) - as_unsigned(values[i]));
  }
  const Frame step_frame = frame_of(steps);
  if (step_frame.width < frame.width) {
    frame = step_frame;
    out.fixed(static_cast<std::uint8_t>(frame.width | kDeltaFlag));
    out.signed_varint(values.front());
    values = steps;
  } else {
    out.fixed(static_cast<std::uint8_t>(frame.width));
  }
  out.signed_varint(frame.base);
  for (unsigned plane = 0; plane < frame.width; ++plane) {
    std::uint8_t* bytes = out.extend(values.size());
    for (const std::int64_t value : values) {
      *bytes++ =
          static_cast<std::uint8_t>((as_unsigned(value) - as_unsigned(frame.base)) >> 8 * plane);
    }
  }
}

void read_integers(ByteReader& in, std::size_t count, std::vector<std::int64_t>& out) {
  const auto mode = in.fixed<std::uint8_t>();
  const bool delta = (mode & kDeltaFlag) != 0;
  const unsigned width = mode & ~unsigned{kDeltaFlag};
  if (width > 8 || (delta && count == 0)) throw Malformed("an integer array has mode ", int{mode});
  const std::int64_t first = delta ? in.signed_varint() : 0;
  out.assign(count, in.signed_varint());
  auto* words = reinterpret_cast<std::uint64_t*>(out.data());
  const std::size_t skip = delta ? 1 : 0;
  for (unsigned plane = 0; plane < width; ++plane) {
    const std::uint8_t* __restrict bytes = in.raw(count - skip).data();
    for (std::size_t i = skip; i < count; ++i)
      words[i] += std::uint64_t{bytes[i - skip]} << 8 * plane;
  }
  if (!delta) return;
  out[0] = first;
  std::partial_sum(words, words + count, words);
}

void read_presence(ByteReader& in, std::size_t rows, Column& out) {
  read_integers(in, rows, out.words);
  for (std::size_t row = 0; row < rows; ++row) {
    if (as_unsigned(out.words[row]) > 2) throw Malformed("a presence code is ", out.words[row]);
    out.presence[row] = static_cast<Presence>(out.words[row]);
  }
}

// Numbers the distinct entries in order of first use. Returns each entry's new index.
std::vector<std::int64_t> deduplicate(const Column& column,
                                      std::vector<std::string_view>& distinct) {
  std::vector<std::int64_t> slots(std::bit_ceil(2 * column.entry_count() + 1), -1);
  std::vector<std::int64_t> indices(column.entry_count());
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const std::string_view entry = column.entry(i);
    std::size_t slot = checksum(entry.data(), entry.size()) & (slots.size() - 1);
    while (slots[slot] >= 0 && distinct[as_unsigned(slots[slot])] != entry) {
      slot = (slot + 1) & (slots.size() - 1);
    }
    if (slots[slot] < 0) {
      slots[slot] = std::ssize(distinct);
      distinct.push_back(entry);
    }
    indices[i] = slots[slot];
  }
  return indices;
}

void write_entries(ByteWriter& out, const std::vector<std::string_view>& entries) {
  std::vector<std::int64_t> lengths(entries.size());
  std::ranges::transform(entries, lengths.begin(), [](auto entry) { return std::ssize(entry); });
  out.varint(entries.size());
  write_integers(out, lengths);
  for (const std::string_view entry : entries) out.raw(view_of(entry));
}

bool is_well_formed(FieldType type, std::string_view entry) {
  using enum FieldType;
  if (type == date || type == time || type == datetime) return entry.size() == sizeof(DateTime);
  if (type == text_list) return entry.empty() || entry.back() == '\0';
  return type == text || type == binary || entry.size() % 8 == 0;
}

void read_entries(ByteReader& in, Column& out) {
  std::vector<std::int64_t> lengths;
  read_integers(in, in.at_most(out.size(), "number of distinct values"), lengths);
  for (const std::int64_t length : lengths) {
    if (as_unsigned(length) > INT_MAX) throw Malformed("a value has length ", length);
    out.entry_starts.push_back(out.entry_starts.back() + as_unsigned(length));
  }
  out.entry_bytes = text_of(in.raw(out.entry_starts.back()));
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (!is_well_formed(out.type, out.entry(i))) throw Malformed("a value does not fit its type");
  }
  for (std::size_t row = 0; row < out.size(); ++row) {
    if (as_unsigned(out.words[row]) >= lengths.size() && out.is_set(row)) {
      throw Malformed("a row names value ", out.words[row], " of ", lengths.size());
    }
  }
}

ChunkInfo describe(const Column& column) {
  ChunkInfo info;
  info.type = column.type;
  std::int64_t low = INT64_MAX;
  std::int64_t high = INT64_MIN;
  Range reals;
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (!column.is_set(row)) {
      info.flags |=
          column.presence[row] == Presence::null ? ChunkInfo::kHasNull : ChunkInfo::kHasUnset;
    } else if (column.type == FieldType::real) {
      if (std::isnan(column.real(row))) info.flags |= ChunkInfo::kHasNaN;
      reals.add(column.real(row));
    } else {
      low = std::min(low, column.words[row]);
      high = std::max(high, column.words[row]);
    }
  }
  if (column.type == FieldType::real) {
    info.minimum = std::bit_cast<std::int64_t>(reals.min);
    info.maximum = std::bit_cast<std::int64_t>(reals.max);
  } else if (is_integer(column.type) && low <= high) {
    info.minimum = low;
    info.maximum = high;
  }
  return info;
}

bool counts_up_by(const Column& column, const ChunkInfo& info, std::uint64_t step) {
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (as_unsigned(column.words[row]) != as_unsigned(info.minimum) + row * step) return false;
  }
  return true;
}

Bytes serialise(const Column& column, const ChunkInfo& info) {
  ByteWriter out;
  std::vector<std::int64_t> words(column.size());
  if ((info.flags & (ChunkInfo::kHasNull | ChunkInfo::kHasUnset)) != 0) {
    std::ranges::transform(column.presence, words.begin(),
                           [](Presence state) { return static_cast<std::int64_t>(state); });
    write_integers(out, words);
  }
  std::vector<std::string_view> entries;
  const std::vector<std::int64_t> indices = deduplicate(column, entries);
  // A missing row repeats the word before it, which costs least.
  std::int64_t word = info.minimum;
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (column.is_set(row)) {
      word = is_number(column.type) ? column.words[row] : indices[as_unsigned(column.words[row])];
    }
    words[row] = word;
  }
  write_integers(out, words);
  if (!is_number(column.type)) write_entries(out, entries);
  return out.take();
}

Bytes compress(ByteView plain) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  Bytes out(ZSTD_compressBound(plain.size()));
  const std::size_t size = ZSTD_compressCCtx(context.get(), out.data(), out.size(), plain.data(),
                                             plain.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0)
    throw UnnamedError("Cannot compress a column: ", ZSTD_getErrorName(size));
  out.resize(size);
  out.shrink_to_fit();
  return out;
}

// The output grows with what the frame really holds, so a lying size cannot force an allocation.
ByteView decompress(ByteView frame, std::uint64_t limit) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  thread_local Bytes buffer;
  if (!context) throw std::bad_alloc();
  const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > limit) throw Malformed("a compressed column has no plausible size");
  ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
  ZSTD_inBuffer in = {frame.data(), frame.size(), 0};
  std::size_t done = 0;
  for (std::size_t room = std::min<std::uint64_t>(size, 1 << 20);;
       room = std::min(size, 4 * room)) {
    if (buffer.size() < room) buffer.resize(room);
    ZSTD_outBuffer out = {buffer.data(), room, done};
    const std::size_t left = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(left) != 0) throw Malformed("zstd reports: ", ZSTD_getErrorName(left));
    if (left == 0) return {buffer.data(), out.pos};
    if (out.pos < room || room == size) throw Malformed("a compressed column is incomplete");
    done = out.pos;
  }
}

}  // namespace

EncodedChunk encode_column(const Column& column, Member member, Compression compression) {
  EncodedChunk chunk{describe(column), {}};
  chunk.info.member = member;
  if (is_number(column.type) && chunk.info.flags == 0) {
    if (counts_up_by(column, chunk.info, 0)) return chunk;
    chunk.info.codec = Codec::sequence;
    if (counts_up_by(column, chunk.info, 1)) return chunk;
  }
  Bytes content = serialise(column, chunk.info);
  chunk.info.codec = Codec::plain;
  if (compression == Compression::zstd) {
    Bytes smaller = compress(content);
    if (smaller.size() < content.size()) {
      chunk.info.codec = Codec::zstd;
      content = std::move(smaller);
    }
  }
  chunk.seal(member, std::move(content));
  return chunk;
}

bool is_summary_of(const ChunkInfo& chunk, const Column& column) {
  const ChunkInfo actual = describe(column);
  if ((actual.flags & ~chunk.flags) != 0) return false;
  if (column.type == FieldType::real) {
    const auto range = [](const ChunkInfo& info) {
      return Range{std::bit_cast<double>(info.minimum), std::bit_cast<double>(info.maximum)};
    };
    return range(chunk).holds(range(actual));
  }
  return !is_integer(column.type) || std::ranges::count(column.presence, Presence::set) == 0 ||
         (chunk.minimum <= actual.minimum && actual.maximum <= chunk.maximum);
}

void decode_column(const ChunkInfo& chunk, ByteView bytes, std::size_t rows, Column& out) {
  if (!is_field_type(static_cast<unsigned>(chunk.type))) {
    throw Malformed("a column has the unknown type ", static_cast<int>(chunk.type));
  }
  out.type = chunk.type;
  out.presence.assign(rows, Presence::set);
  out.entry_starts.assign(1, 0);
  out.entry_bytes.clear();
  if (is_number(chunk.type) && (chunk.codec == Codec::constant || chunk.codec == Codec::sequence)) {
    out.words.assign(rows, chunk.minimum);
    if (chunk.codec == Codec::constant) return;
    auto* words = reinterpret_cast<std::uint64_t*>(out.words.data());
    std::iota(words, words + rows, as_unsigned(chunk.minimum));
    return;
  }
  if (chunk.codec == Codec::zstd) {
    const std::uint64_t fixed_size = 128 + 24 * std::uint64_t{rows};
    bytes = decompress(bytes, fixed_size + (is_number(chunk.type) ? 0 : std::uint64_t{UINT32_MAX}));
  } else if (chunk.codec != Codec::plain) {
    throw Malformed("a column has the unknown codec ", static_cast<int>(chunk.codec));
  }
  ByteReader in(bytes);
  if ((chunk.flags & (ChunkInfo::kHasNull | ChunkInfo::kHasUnset)) != 0)
    read_presence(in, rows, out);
  read_integers(in, rows, out.words);
  if (!is_number(chunk.type)) read_entries(in, out);
  if (in.remaining() != 0) throw Malformed("a column holds more values than its block has rows");
}

}  // namespace spt::format
