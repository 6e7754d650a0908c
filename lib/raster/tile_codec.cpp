#include "lib/raster/tile_codec.h"

#include <cpl_conv.h>
#include <isa-l/igzip_lib.h>

#include <array>
#include <cstring>

#include "core/common/error.h"

namespace spt {
namespace {

// DEFLATE stores what it cannot shrink, with a few bytes for each block and for the stream.
std::size_t most_deflated_bytes(std::size_t bytes) {
  return bytes + bytes / 64 + 1024;
}

TileBytes deflate_with_gdal(std::span<const std::uint8_t> cells, int level, TileBytes& room) {
  std::size_t size = 0;
  if (CPLZLibDeflate(cells.data(), cells.size(), level, room.data(), room.size(), &size) == nullptr)
    throw Error("GDAL cannot compress a tile of ", cells.size(), " bytes. Free some memory");
  return {room.data(), room.data() + size};
}

}  // namespace

struct TileCodec::Workspace {
  isal_zstream deflater;
  inflate_state inflater;
  alignas(std::max_align_t) std::array<std::uint8_t, ISAL_DEF_LVL1_DEFAULT> tables;
  TileBytes deflated;
};

TileCodec::TileCodec(const TileGrid& grid, int level, std::span<const std::uint8_t> blank_cell)
    : level_(level),
      blank_(grid.tile_bytes()),
      tiles_([bytes = grid.tile_bytes()] { return std::make_shared<TileBytes>(bytes); }),
      workspaces_([bytes = grid.tile_bytes()] {
        auto workspace = std::make_shared<Workspace>();
        workspace->deflated.resize(most_deflated_bytes(bytes));
        return workspace;
      }) {
  GDALCopyWords64(blank_cell.data(), grid.type, 0, blank_.data(), grid.type,
                  static_cast<int>(blank_cell.size()),
                  static_cast<GPtrDiff_t>(blank_.size() / blank_cell.size()));
  // It is compressed once and may be written a million times, so its size matters, not its time.
  constexpr int kThoroughLevel = 6;
  compressed_blank_ = deflate_with_gdal(blank_, kThoroughLevel, workspaces_.borrow()->deflated);
}

bool TileCodec::is_blank(std::span<const std::uint8_t> cells) const {
  // This holds whole cells of any type, and stays in the nearest cache.
  constexpr std::size_t kStep = 4096;
  for (std::size_t at = 0; at < cells.size(); at += kStep) {
    if (std::memcmp(&cells[at], blank_.data(), std::min(kStep, cells.size() - at)) != 0)
      return false;
  }
  return true;
}

TileBytes TileCodec::pack(std::span<const std::uint8_t> cells) const {
  if (is_blank(cells)) return {};
  const auto workspace = workspaces_.borrow();
  TileBytes& room = workspace->deflated;
  // ISA-L is several times as fast as GDAL's library, but matches only its lowest level in size.
  if (level_ > 1) return deflate_with_gdal(cells, level_, room);
  isal_zstream& stream = workspace->deflater;
  isal_deflate_stateless_init(&stream);
  stream.level = 1;
  stream.level_buf = workspace->tables.data();
  stream.level_buf_size = workspace->tables.size();
  stream.gzip_flag = IGZIP_ZLIB;
  stream.end_of_stream = 1;
  stream.next_in = const_cast<std::uint8_t*>(cells.data());
  stream.avail_in = cells.size();
  stream.next_out = room.data();
  stream.avail_out = room.size();
  if (isal_deflate_stateless(&stream) != COMP_OK) return deflate_with_gdal(cells, level_, room);
  return {room.data(), stream.next_out};
}

void TileCodec::unpack(std::span<const std::uint8_t> packed, std::span<std::uint8_t> cells) const {
  const auto workspace = workspaces_.borrow();
  inflate_state& stream = workspace->inflater;
  isal_inflate_init(&stream);
  stream.crc_flag = ISAL_ZLIB;
  stream.next_in = const_cast<std::uint8_t*>(packed.data());
  stream.avail_in = packed.size();
  stream.next_out = cells.data();
  stream.avail_out = cells.size();
  // The stateless call saves a copy, but cannot stop in the middle of a stream.
  const int status =
      cells.size() == blank_.size() ? isal_inflate_stateless(&stream) : isal_inflate(&stream);
  if (status != ISAL_DECOMP_OK || stream.avail_out != 0)
    throw UnnamedError("a tile has changed since it was compressed. Check the disk");
}

}  // namespace spt
