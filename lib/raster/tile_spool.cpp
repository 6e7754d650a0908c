#include "lib/raster/tile_spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/common/error.h"

namespace spt {
namespace {

[[noreturn]] void fail_in_spool(const std::string& name, int error) {
  throw IoError(name, ": cannot write: ", std::generic_category().message(error));
}

// `call` is pread() or pwrite(), which may do only a part.
void transfer_all(auto call, int descriptor, TileBytes& bytes, std::uint64_t offset,
                  const std::string& name) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        call(descriptor, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail_in_spool(name, count < 0 ? errno : EIO);
    done += count;
  }
}

}  // namespace

TileSpool::TileSpool(const std::string& path, std::string name)
    : name_(std::move(name)),
      descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_in_spool(name_, errno);
}

TileSpool::~TileSpool() {
  close(descriptor_);
}

SpooledTile TileSpool::append(std::span<const std::uint8_t> compressed) {
  constexpr std::size_t kBytesForAWrite = std::size_t{1} << 20;
  const SpooledTile tile = {flushed_ + tail_.size(), static_cast<std::uint32_t>(compressed.size())};
  tail_.insert(tail_.end(), compressed.begin(), compressed.end());
  if (tail_.size() >= kBytesForAWrite) flush();
  return tile;
}

void TileSpool::flush() {
  transfer_all(pwrite, descriptor_, tail_, flushed_, name_);
  flushed_ += tail_.size();
  tail_.clear();
}

std::vector<TileBytes> TileSpool::read(std::span<const SpooledTile> tiles) const {
  std::vector<TileBytes> result(tiles.size());
  TileBytes run;  // Tiles that lie one after another take one call.
  for (std::size_t first = 0, end = 0; first < tiles.size(); first = end) {
    const std::uint64_t start = tiles[first].offset;
    std::uint64_t size = 0;
    while (end < tiles.size() && (tiles[end].size == 0 || tiles[end].offset == start + size))
      size += tiles[end++].size;
    run.resize(size);
    transfer_all(pread, descriptor_, run, start, name_);
    for (const std::uint8_t* next = run.data(); first < end; next += tiles[first++].size)
      result[first].assign(next, next + tiles[first].size);
  }
  return result;
}

}  // namespace spt
