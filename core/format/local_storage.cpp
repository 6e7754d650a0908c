// Storage over POSIX files.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "core/format/storage.h"

namespace spt::format {
namespace {

[[noreturn]] void fail(const std::string& path, std::string_view action, int code = errno) {
  std::string_view remedy;
  if (code == ENOSPC || code == EDQUOT) remedy = ". Free some space and try again";
  if (code == EACCES || code == EROFS)
    remedy = ". Check the permissions of the file and its folder";
  if (code == ENAMETOOLONG) remedy = ". The limit for the name of a set's file is 222 bytes";
  throw IoError(path, ": cannot ", action, ": ", std::generic_category().message(code), remedy);
}

bool is_on_network(int descriptor) {
  // NFS, SMB, CIFS, SMB2, FUSE, 9P, Ceph, AFS, Lustre and GPFS, as statfs reports them.
  constexpr std::array<std::uint32_t, 10> kNetworkTypes = {
      0x6969,     0x517B,     0xFF534D42, 0xFE534D42, 0x65735546,
      0x01021997, 0x00C36400, 0x5346414F, 0x0BD00BD0, 0x47504653};
  struct statfs status {};
  return fstatfs(descriptor, &status) != 0 ||
         std::ranges::count(kNetworkTypes, static_cast<std::uint32_t>(status.f_type)) > 0;
}

class LocalFile : public File {
 public:
  LocalFile(std::string path, int descriptor, Mapping mapping)
      : File(std::move(path)),
        descriptor_(descriptor),
        mappable_(mapping == Mapping::always ||
                  (mapping == Mapping::automatic && !is_on_network(descriptor))) {}
  ~LocalFile() override { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  std::uint64_t size() const override {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) fail(path(), "get the size");
    return static_cast<std::uint64_t>(status.st_size);
  }

  void read(std::uint64_t offset, std::span<std::uint8_t> out) const override {
    while (!out.empty()) {
      const ssize_t got = pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) fail(path(), "read");
      if (got == 0) fail_as_cut(offset + out.size());
      offset += static_cast<std::size_t>(got);
      out = out.subspan(static_cast<std::size_t>(got));
    }
  }

  FileRange map(std::uint64_t offset, std::size_t length) const override {
    if (!mappable_ || length == 0) return File::map(offset, length);
    if (offset + length > size()) fail_as_cut(offset + length);
    const std::size_t lead = offset % static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t mapped = lead + length;
    void* start = mmap(nullptr, mapped, PROT_READ, MAP_SHARED, descriptor_,
                       static_cast<off_t>(offset - lead));
    if (start == MAP_FAILED) return File::map(offset, length);
    return {{static_cast<const std::uint8_t*>(start) + lead, length},
            std::shared_ptr<void>(start, [mapped](void* address) { munmap(address, mapped); })};
  }

  void write(std::uint64_t offset, ByteView bytes) override {
    while (!bytes.empty()) {
      const ssize_t put =
          pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (put < 0 && errno == EINTR) continue;
      if (put <= 0) fail(path(), "write", put < 0 ? errno : EIO);
      offset += static_cast<std::size_t>(put);
      bytes = bytes.subspan(static_cast<std::size_t>(put));
    }
  }

  void truncate(std::uint64_t length) override {
    if (ftruncate(descriptor_, static_cast<off_t>(length)) != 0) fail(path(), "truncate");
  }

  void sync() override {
    if (fdatasync(descriptor_) != 0) fail(path(), "sync");
  }

 private:
  [[noreturn]] void fail_as_cut(std::uint64_t needed) const {
    throw IoError(path(), ": the file ends before byte ", needed,
                  ": it was cut short while in use. Restore it from a copy");
  }

  int descriptor_;
  bool mappable_;
};

class LocalStorage : public Storage {
 public:
  explicit LocalStorage(Mapping mapping) : mapping_(mapping) {}

  std::shared_ptr<File> open(const std::string& path, Access access) override {
    int flags = access == Access::read ? O_RDONLY : O_RDWR;
    if (access == Access::create) flags |= O_CREAT | O_EXCL;
    const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
    if (descriptor >= 0) return std::make_shared<LocalFile>(path, descriptor, mapping_);
    if (errno == ENOENT && access != Access::create) return nullptr;
    fail(path, access == Access::create ? "create" : "open");
  }

  void rename(const std::string& from, const std::string& to) override {
    if (::rename(from.c_str(), to.c_str()) != 0) fail(to, "put the file in place");
  }

  void remove(const std::string& path) override {
    if (unlink(path.c_str()) != 0 && errno != ENOENT) fail(path, "delete");
  }

  std::vector<std::string> list(const std::string& folder) override {
    std::vector<std::string> names;
    std::error_code unreadable;
    for (std::filesystem::directory_iterator entry(folder, unreadable), end;
         !unreadable && entry != end; entry.increment(unreadable)) {
      names.push_back(entry->path().filename());
    }
    return names;
  }

  void sync_folder(const std::string& folder) override {
    const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;  // A folder may be writable without being readable.
    const LocalFile closer(folder, descriptor, Mapping::never);
    // Some file systems cannot sync a folder, and say so with EINVAL.
    if (fsync(descriptor) != 0 && errno != EINVAL) fail(folder, "sync");
  }

  std::string follow_link(const std::string& path) override {
    std::error_code error;
    if (!std::filesystem::is_symlink(path, error)) return path;
    const std::string target = std::filesystem::canonical(path, error);
    return error ? path : target;
  }

  void copy_permissions(const std::string& from, const std::string& to) override {
    struct stat status {};
    if (stat(from.c_str(), &status) != 0) fail(from, "get the permissions");
    // Only root may give a file away, but any member of a group may choose that.
    if (chown(to.c_str(), status.st_uid, status.st_gid) != 0)
      std::ignore = chown(to.c_str(), geteuid(), status.st_gid);
    if (chmod(to.c_str(), status.st_mode & ACCESSPERMS) != 0) fail(to, "set the permissions");
  }

  std::shared_ptr<void> try_lock(const std::string& path) override {
    for (;;) {
      int descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
      const int cause = errno;
      // Another user's killed writer leaves a file that can be locked but not written.
      if (descriptor < 0 && cause == EACCES)
        descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
      if (descriptor < 0) fail(folder_of(path), cat("create ", file_name_of(path)), cause);
      auto file = std::make_shared<LocalFile>(path, descriptor, Mapping::never);
      if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK) return nullptr;
        // NFS locks only a file that is open for writing.
        if (errno == EBADF)
          throw IoError(path,
                        ": another user holds this lock. If their writer has ended, delete it");
        // A file system without locks still gets its writer.
        if (errno != ENOLCK && errno != ENOSYS && errno != EOPNOTSUPP) fail(path, "lock");
      }
      // The last holder may have deleted this file between our open and our lock.
      struct stat held {};
      struct stat named {};
      if (fstat(descriptor, &held) != 0) fail(path, "lock");
      if (stat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino) {
        return {file.get(), [file](void*) { unlink(file->path().c_str()); }};
      }
    }
  }

 private:
  Mapping mapping_;
};

}  // namespace

std::shared_ptr<Storage> local_storage(Mapping mapping) {
  return std::make_shared<LocalStorage>(mapping);
}

std::shared_ptr<File> unnamed_file(const std::string& folder, const std::string& label) {
  std::string name = folder + "/gdal-spt-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) fail(label, "create");
  unlink(name.c_str());
  return std::make_shared<LocalFile>(label, descriptor, Mapping::automatic);
}

}  // namespace spt::format
