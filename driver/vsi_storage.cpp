#include "driver/vsi_storage.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <unistd.h>

#include <filesystem>
#include <mutex>

namespace spt::driver {
namespace {

using format::Access;

class VsiFile : public format::File {
 public:
  VsiFile(std::string path, VSILFILE* handle) : File(std::move(path)), handle_(handle) {}
  ~VsiFile() override { CPL_IGNORE_RET_VAL(VSIFCloseL(handle_)); }

  std::uint64_t size() const override {
    // Seeking to the end of a zipped file would inflate all of it.
    VSIStatBufL status;
    if (!path().starts_with("/vsimem/") && VSIStatL(path().c_str(), &status) == 0) {
      return static_cast<std::uint64_t>(status.st_size);
    }
    const std::lock_guard lock(mutex_);
    require(VSIFSeekL(handle_, 0, SEEK_END) == 0, "get the size");
    return VSIFTellL(handle_);
  }
  void read(std::uint64_t offset, std::span<std::uint8_t> out) const override {
    if (out.empty()) return;
    const std::lock_guard lock(mutex_);
    require(VSIFSeekL(handle_, offset, SEEK_SET) == 0 &&
                VSIFReadL(out.data(), 1, out.size(), handle_) == out.size(),
            cat("read ", out.size(), " bytes at offset ", offset));
  }
  void write(std::uint64_t offset, format::ByteView bytes) override {
    const std::lock_guard lock(mutex_);
    require(VSIFSeekL(handle_, offset, SEEK_SET) == 0 &&
                VSIFWriteL(bytes.data(), 1, bytes.size(), handle_) == bytes.size(),
            "write");
  }
  void truncate(std::uint64_t size) override {
    const std::lock_guard lock(mutex_);
    require(VSIFTruncateL(handle_, size) == 0, "truncate");
  }
  void sync() override {
    const std::lock_guard lock(mutex_);
    require(VSIFFlushL(handle_) == 0, "flush");
  }

 private:
  void require(bool succeeded, std::string_view action) const {
    if (!succeeded) throw IoError(path(), ": cannot ", action);
  }

  VSILFILE* handle_;
  mutable std::mutex mutex_;
};

class VsiStorage : public format::Storage {
 public:
  std::shared_ptr<format::File> open(const std::string& path, Access access) override {
    const char* mode = access == Access::read ? "rb" : access == Access::update ? "r+b" : "w+b";
    VSILFILE* handle = VSIFOpenL(path.c_str(), mode);
    if (handle != nullptr) return std::make_shared<VsiFile>(path, handle);
    if (access != Access::create && !exists(path)) return nullptr;
    throw IoError(path, access == Access::read ? ": cannot open" : ": cannot open for writing");
  }
  void rename(const std::string& from, const std::string& to) override {
    if (VSIRename(from.c_str(), to.c_str()) != 0)
      throw IoError(to, ": cannot put the file in place");
  }
  void remove(const std::string& path) override {
    if (VSIUnlink(path.c_str()) != 0 && exists(path)) throw IoError(path, ": cannot delete");
  }
  std::vector<std::string> list(const std::string& folder) override {
    const CPLStringList names(VSIReadDir(folder.c_str()));
    return {names.List(), names.List() + names.size()};
  }
  void sync_folder(const std::string& /*folder*/) override {}

  // A commit rewrites a header and renames files, which only /vsimem/ can do. There a lock is a
  // folder: GDAL makes it in one step, every copy of the driver sees it, and it ends with the
  // process.
  std::shared_ptr<void> try_lock(const std::string& path) override {
    if (!path.starts_with("/vsimem/")) {
      throw IoError(
          path.substr(0, path.rfind('.')),
          ": an SPT data set can be written only on a local disk or in /vsimem/. Write it "
          "there and copy the three files");
    }
    if (VSIMkdir(path.c_str(), 0700) != 0) return nullptr;
    return {this, [path](void*) { VSIRmdir(path.c_str()); }};
  }

 private:
  static bool exists(const std::string& path) {
    VSIStatBufL status;
    return VSIStatExL(path.c_str(), &status, VSI_STAT_EXISTS_FLAG) == 0;
  }
};

}  // namespace

bool is_virtual_path(std::string_view path) {
  return path.starts_with("/vsi");
}

std::string anchored(const std::string& path) {
  std::error_code no_working_folder;
  const std::string absolute = std::filesystem::absolute(path, no_working_folder);
  return no_working_folder ? path : absolute;
}

std::shared_ptr<format::Storage> storage_for(const std::string& path, format::Mapping mapping) {
  if (is_virtual_path(path)) return std::make_shared<VsiStorage>();
  return format::local_storage(mapping);
}

std::shared_ptr<format::ScratchStorage> scratch_storage_near(const std::string& output,
                                                             std::size_t memory_bytes) {
  std::string folder =
      CPLGetConfigOption("CPL_TMPDIR", output.empty() ? "" : format::folder_of(output).c_str());
  if (is_virtual_path(folder) || access(folder.c_str(), W_OK) != 0) {
    folder = CPLGetConfigOption("TMPDIR", "/tmp");
  }
  return format::scratch_storage(folder, memory_bytes);
}

}  // namespace spt::driver
