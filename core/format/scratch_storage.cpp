// Storage for temporary data: in memory as far as a budget allows, and then in one unnamed file.
#include <algorithm>
#include <map>
#include <mutex>

#include "core/common/pages.h"
#include "core/format/storage.h"

namespace spt::format {
namespace {

/// A stretch of a scratch file, which never moves.
struct Piece {
  std::uint64_t offset;  ///< In its scratch file.
  std::size_t size;
  std::shared_ptr<std::uint8_t> memory{};  ///< Null if it is on the disk.
  std::uint64_t disk_offset = 0;
};

// What all the files of one storage take their pieces from. However many they are, they share one
// descriptor.
class ScratchSpace {
 public:
  ScratchSpace(std::string folder, std::size_t memory_bytes)
      : folder_(std::move(folder)), spare_(memory_bytes) {}

  std::string label() const {
    return cat("temporary file in ", folder_, " (set CPL_TMPDIR to move it)");
  }
  /// Exists once a piece is on it.
  File& disk() const { return *disk_; }

  Piece take(std::uint64_t offset, std::size_t size) {
    const std::lock_guard lock(mutex_);
    if (size <= spare_) {
      spare_ -= size;
      return {offset, size,
              std::static_pointer_cast<std::uint8_t>(allocate_pages(size, Contents::anything))};
    }
    if (!disk_) disk_ = unnamed_file(folder_, label());
    if (const auto reused = vacant_.extract(size)) return {offset, size, nullptr, reused.mapped()};
    disk_end_ += size;
    return {offset, size, nullptr, disk_end_ - size};
  }

  void give_back(const Piece& piece) {
    const std::lock_guard lock(mutex_);
    if (piece.memory) {
      spare_ += piece.size;
    } else {
      vacant_.emplace(piece.size, piece.disk_offset);
    }
  }

 private:
  std::string folder_;
  std::mutex mutex_;
  std::size_t spare_;  ///< Bytes of memory that pieces may still take.
  std::shared_ptr<File> disk_;
  std::uint64_t disk_end_ = 0;
  std::multimap<std::size_t, std::uint64_t> vacant_;  ///< Places on the disk, by their size.
};

class ScratchFile : public File {
 public:
  explicit ScratchFile(std::shared_ptr<ScratchSpace> space)
      : File(space->label()), space_(std::move(space)) {}
  ~ScratchFile() override {
    for (const Piece& piece : pieces_) space_->give_back(piece);
  }

  std::uint64_t size() const override { return size_; }

  void read(std::uint64_t offset, std::span<std::uint8_t> out) const override {
    if (offset + out.size() > size_) throw IoError(path(), ": cannot read beyond its end");
    split(offset, out, [&](const Piece& piece, std::size_t at, std::span<std::uint8_t> part) {
      if (!piece.memory) return space_->disk().read(piece.disk_offset + at, part);
      std::copy_n(piece.memory.get() + at, part.size(), part.data());
    });
  }

  FileRange map(std::uint64_t offset, std::size_t length) const override {
    if (length == 0 || offset + length > size_) return File::map(offset, length);
    const Piece& piece = piece_at(offset);
    const std::size_t at = offset - piece.offset;
    if (at + length > piece.size) return File::map(offset, length);
    if (!piece.memory) return space_->disk().map(piece.disk_offset + at, length);
    return {{piece.memory.get() + at, length}, piece.memory};
  }

  void write(std::uint64_t offset, ByteView bytes) override {
    // Each piece doubles the file, so that a small one wastes little and a large one has few.
    constexpr std::uint64_t kLeastPiece = 1 << 12;
    constexpr std::uint64_t kMostPiece = 1 << 24;
    if (offset > size_) truncate(offset);
    while (capacity() < offset + bytes.size())
      pieces_.push_back(space_->take(capacity(), std::clamp(capacity(), kLeastPiece, kMostPiece)));
    split(offset, bytes, [&](const Piece& piece, std::size_t at, ByteView part) {
      if (!piece.memory) return space_->disk().write(piece.disk_offset + at, part);
      std::ranges::copy(part, piece.memory.get() + at);
    });
    size_ = std::max(size_, offset + bytes.size());
  }

  void truncate(std::uint64_t length) override {
    if (length > size_) write(size_, Bytes(length - size_));
    size_ = length;
  }
  void sync() override {}

 private:
  std::uint64_t capacity() const {
    return pieces_.empty() ? 0 : pieces_.back().offset + pieces_.back().size;
  }
  const Piece& piece_at(std::uint64_t offset) const {
    return *std::prev(std::ranges::upper_bound(pieces_, offset, {}, &Piece::offset));
  }

  // Calls visit(piece, the place in it, its share of `bytes`) for each piece that the range meets.
  template <typename Byte, typename Visit>
  void split(std::uint64_t offset, std::span<Byte> bytes, Visit visit) const {
    while (!bytes.empty()) {
      const Piece& piece = piece_at(offset);
      const std::size_t at = offset - piece.offset;
      const std::size_t count = std::min(bytes.size(), piece.size - at);
      visit(piece, at, bytes.first(count));
      offset += count;
      bytes = bytes.subspan(count);
    }
  }

  std::shared_ptr<ScratchSpace> space_;
  std::vector<Piece> pieces_;
  std::uint64_t size_ = 0;
};

class ScratchNames : public ScratchStorage {
 public:
  explicit ScratchNames(std::shared_ptr<ScratchSpace> space) : space_(std::move(space)) {}

  std::shared_ptr<File> open(const std::string& path, Access access) override {
    if (access != Access::create) return files_.contains(path) ? files_.at(path) : nullptr;
    return files_[path] = std::make_shared<ScratchFile>(space_);
  }
  void rename(const std::string& from, const std::string& to) override {
    files_[to] = files_.at(from);
    files_.erase(from);
  }
  void remove(const std::string& path) override { files_.erase(path); }
  std::vector<std::string> list(const std::string& /*folder*/) override { return {}; }
  void sync_folder(const std::string& /*folder*/) override {}
  std::shared_ptr<void> try_lock(const std::string& /*path*/) override {
    return std::make_shared<bool>();
  }
  std::shared_ptr<ScratchStorage> apart() const override {
    return std::make_shared<ScratchNames>(space_);
  }

 private:
  std::shared_ptr<ScratchSpace> space_;
  std::map<std::string, std::shared_ptr<File>> files_;
};

}  // namespace

std::shared_ptr<ScratchStorage> scratch_storage(const std::string& folder,
                                                std::size_t memory_bytes) {
  return std::make_shared<ScratchNames>(std::make_shared<ScratchSpace>(folder, memory_bytes));
}

}  // namespace spt::format
