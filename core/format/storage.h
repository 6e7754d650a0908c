// The format's view of a file system. Every failure is an IoError that names the file.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/format/bytes.h"

namespace spt::format {

/// A range of a file in memory, 16-byte aligned if its offset is. Released with its last copy.
struct FileRange {
  ByteView bytes;
  std::shared_ptr<const void> owner;
};

/// An open file. Reads may come from several threads at once; writes come from one.
class File {
 public:
  explicit File(std::string path) : path_(std::move(path)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  virtual ~File() = default;

  const std::string& path() const { return path_; }

  virtual std::uint64_t size() const = 0;
  /// Fills all of `out`, or throws.
  virtual void read(std::uint64_t offset, std::span<std::uint8_t> out) const = 0;
  /// Maps a range where that is possible and safe, and otherwise reads it.
  virtual FileRange map(std::uint64_t offset, std::size_t size) const;

  virtual void write(std::uint64_t offset, ByteView bytes) = 0;
  virtual void truncate(std::uint64_t size) = 0;
  /// Returns when what was written would survive a power cut.
  virtual void sync() = 0;

 private:
  std::string path_;
};

enum class Access { read, update, create };

class Storage {
 public:
  virtual ~Storage() = default;

  /// Returns null if the file does not exist and `access` is not `create`.
  virtual std::shared_ptr<File> open(const std::string& path, Access access) = 0;
  /// Replaces `to` in one step.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// Does nothing if the file does not exist.
  virtual void remove(const std::string& path) = 0;
  /// The names in a folder, without the folder.
  virtual std::vector<std::string> list(const std::string& folder) = 0;
  /// Makes the folder's renames and new names survive a power cut.
  virtual void sync_folder(const std::string& folder) = 0;
  /// The file that a symbolic link leads to; any other path as it is.
  virtual std::string follow_link(const std::string& path) { return path; }
  /// Gives `to` the mode of `from`, and its owner as far as this process may.
  virtual void copy_permissions(const std::string& /*from*/, const std::string& /*to*/) {}
  /// Takes an exclusive lock that ends with the returned object or the process.
  /// Returns null if it is held already.
  virtual std::shared_ptr<void> try_lock(const std::string& path) = 0;
};

enum class Mapping {
  automatic,  ///< Map, except on network file systems, where a lost server would raise SIGBUS.
  always,
  never,
};

/// The operating system's files.
std::shared_ptr<Storage> local_storage(Mapping mapping = Mapping::automatic);

/// A new file in `folder` that has no name there, and so ends with the process. Messages call it
/// `label`.
std::shared_ptr<File> unnamed_file(const std::string& folder, const std::string& label);

class ScratchStorage : public Storage {
 public:
  /// An empty name space that shares this one's memory and disk. Another thread may use it.
  virtual std::shared_ptr<ScratchStorage> apart() const = 0;
};

/// A private name space for temporary files. They take up to `memory_bytes` of memory together,
/// and the rest goes to an unnamed file in `folder`.
std::shared_ptr<ScratchStorage> scratch_storage(const std::string& folder,
                                                std::size_t memory_bytes = 0);

/// The folder part of a path: "." if it has none.
std::string folder_of(const std::string& path);
std::string file_name_of(const std::string& path);

}  // namespace spt::format
