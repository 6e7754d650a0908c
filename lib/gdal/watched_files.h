// GDAL's GeoTIFF driver ignores a failure of its last buffered write, and picture formats only warn
// when their georeferencing cannot be saved, so an output that a full disk has spoiled passes for
// whole. This virtual file system sees every write to the local files behind it.
#pragma once

#include <cpl_error.h>
#include <cpl_vsi.h>

#include <cerrno>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "core/common/text.h"

namespace spt {

class WatchedFiles {
 public:
  /// GDAL's table of file systems has no lock, so call this before other threads use GDAL.
  static void install() { instance(); }

  /// A virtual path to the local file `path`, on which a failed write raises a CPLError. A path of
  /// another format is returned as it is, because some drivers cannot write through a virtual one.
  static std::string path_to(const std::string& path) {
    static const std::set<std::string> kExtensions = {".bil", ".bip", ".bsq",  ".img",
                                                      ".bmp", ".gif", ".jpeg", ".jpg",
                                                      ".png", ".tif", ".tiff", ".webp"};
    if (!kExtensions.contains(lower_case(std::filesystem::path(path).extension().string())))
      return path;
    instance();
    return kPrefix + path;
  }

  /// Returns, and forgets, the cause of the first failure in `folder`; empty if there was none.
  /// GDAL hides errors while it saves side files.
  static std::string take_failure(const std::string& folder) {
    const std::lock_guard lock(instance().mutex_);
    const auto found = instance().failures_.extract(folder);
    return found ? found.mapped() : "";
  }

 private:
  static constexpr const char* kPrefix = "/vsisptwatched/";

  struct File {
    VSILFILE* handle;
    std::string path;
  };

  static WatchedFiles& instance() {
    static WatchedFiles files;
    return files;
  }

  static File& file(void* opened) { return *static_cast<File*>(opened); }

  static int checked(const std::string& path, int status) {
    if (status == 0) return 0;
    const std::string cause = std::generic_category().message(errno);
    CPLError(CE_Failure, CPLE_FileIO, "%s", cause.c_str());
    const std::lock_guard lock(instance().mutex_);
    instance().failures_.emplace(path.substr(0, path.rfind('/')), cause);
    return status;
  }

  WatchedFiles() {
    VSIFilesystemPluginCallbacksStruct* calls = VSIAllocFilesystemPluginCallbacksStruct();
    calls->stat = [](void*, const char* name, VSIStatBufL* status, int flags) {
      return VSIStatExL(name, status, flags);
    };
    calls->unlink = [](void*, const char* name) { return VSIUnlink(name); };
    calls->rename = [](void*, const char* from, const char* to) { return VSIRename(from, to); };
    calls->read_dir = [](void*, const char* name, int most) { return VSIReadDirEx(name, most); };
    calls->open = [](void*, const char* name, const char* mode) -> void* {
      if (VSILFILE* handle = VSIFOpenL(name, mode)) return new File{handle, name};
      if (mode[0] == 'w') checked(name, -1);
      return nullptr;
    };
    calls->tell = [](void* f) { return VSIFTellL(file(f).handle); };
    calls->eof = [](void* f) { return VSIFEofL(file(f).handle); };
    calls->read = [](void* f, void* items, size_t size, size_t count) {
      return VSIFReadL(items, size, count, file(f).handle);
    };
    calls->write = [](void* f, const void* items, size_t size, size_t count) {
      const size_t written = VSIFWriteL(items, size, count, file(f).handle);
      checked(file(f).path, size > 0 && written < count ? -1 : 0);
      return written;
    };
    // Each of these may write out a buffer.
    calls->seek = [](void* f, vsi_l_offset offset, int whence) {
      return checked(file(f).path, VSIFSeekL(file(f).handle, offset, whence));
    };
    calls->flush = [](void* f) { return checked(file(f).path, VSIFFlushL(file(f).handle)); };
    calls->truncate = [](void* f, vsi_l_offset size) {
      return checked(file(f).path, VSIFTruncateL(file(f).handle, size));
    };
    calls->close = [](void* f) {
      const std::unique_ptr<File> closing(static_cast<File*>(f));  // Null on a second close.
      return closing ? checked(closing->path, VSIFCloseL(closing->handle)) : 0;
    };
    VSIInstallPluginHandler(kPrefix, calls);
    VSIFreeFilesystemPluginCallbacksStruct(calls);
  }

  std::mutex mutex_;
  std::map<std::string, std::string> failures_;  ///< By folder.
};

}  // namespace spt
