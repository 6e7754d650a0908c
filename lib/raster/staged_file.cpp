#include "lib/raster/staged_file.h"

#include <cpl_conv.h>
#include <dirent.h>
#include <fcntl.h>
#include <ogr_spatialref.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>

#include "driver/vsi_storage.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/watched_files.h"
#include "lib/raster/old_output.h"

namespace spt {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWorkPrefix = ".work-";
constexpr std::string_view kLockName = ".work-lock";

struct Emergency {
  std::atomic<int> descriptor = -1;
  std::atomic<const char*> folder = nullptr;
};

Emergency& emergency() {
  static Emergency newest;  // Initialised before the program starts, so a signal handler may ask.
  return newest;
}

[[noreturn]] void fail(const std::string& path, std::string_view action,
                       const std::error_code& error) {
  throw IoError(path, ": cannot ", action, ": ", error.message());
}

std::error_code last_error() {
  return {errno, std::generic_category()};
}

// Removes all but the lock.
void empty_folder(const std::string& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename() != kLockName) fs::remove_all(entry.path(), ignored);
  }
}

bool is_still_named(int descriptor, const std::string& path) {
  struct stat held {};
  struct stat named {};
  return fstat(descriptor, &held) == 0 && lstat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

// Creates `folder` if need be, and returns its descriptor and one that holds its lock. The lock is
// on a file, because NFS locks only what is open for writing.
std::pair<int, int> lock_folder(const std::string& folder, const std::string& output) {
  for (;;) {
    if (mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) {
      const std::error_code error = last_error();
      fail(output, cat("write in ", format::folder_of(folder)), error);
    }
    const int place = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    const int lock = place < 0 ? -1
                               : openat(place, std::string(kLockName).c_str(),
                                        O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (lock < 0) {
      const std::error_code error = last_error();
      if (place >= 0) close(place);
      if (error == std::errc::no_such_file_or_directory) continue;
      rmdir(folder.c_str());
      fail(output, cat("write in ", folder), error);
    }
    const bool busy = flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    // The last holder may have removed the folder between any two of these steps.
    if (!busy && is_still_named(lock, cat(folder, '/', kLockName))) return {place, lock};
    close(lock);
    close(place);
    if (busy)
      throw IoError(output, ": another process is writing this file. Wait for it to finish");
  }
}

// rename() replaces no folder, so the two change places. `from` is removed later.
void move_into_place(const fs::path& from, const std::string& to) {
  std::error_code error;
  if (fs::exists(to, error) && (fs::is_directory(from, error) || fs::is_directory(to, error))) {
    if (syscall(SYS_renameat2, AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_EXCHANGE) == 0)
      return;
    // Some file systems, such as NFS, cannot do that in one step.
    const fs::path aside = from.parent_path() / cat(kWorkPrefix, "old");
    fs::rename(to, aside, error);
    if (!error) fs::rename(from, to, error);
    if (std::error_code ignored; error) fs::rename(aside, to, ignored);
  } else {
    fs::rename(from, to, error);
  }
  if (error) fail(to, "put the file in place", error);
}

void sync_file(const fs::path& file, const std::string& output) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  const bool synced = descriptor >= 0 && (fdatasync(descriptor) == 0 || errno == EINVAL);
  const std::error_code error = last_error();
  if (descriptor >= 0) close(descriptor);
  if (!synced) fail(output, "sync", error);
}

// CPLCopyFile deletes its target after a failure, which a pipe or a device must be spared.
void copy_to_device(const fs::path& file, const std::string& device) {
  std::ifstream in(file, std::ios::binary);
  std::ofstream out(device, std::ios::binary);
  out << in.rdbuf();
  out.close();
  if (!out || in.peek() != EOF) fail(device, "write", last_error());
}

// GDAL writes these formats through /vsizip/, which takes the first such name in a path for the
// archive.
std::string unlike_an_archive(std::string name) {
  for (const char* extension : {".zip", ".kmz", ".ods", ".xlsx"}) {
    if (lower_case(name).ends_with(extension)) std::ranges::replace(name, '.', '-');
  }
  return name;
}

bool hold_the_same_crs(const fs::path& a, const fs::path& b) {
  const auto read = [](const fs::path& file, OGRSpatialReference& crs) {
    CPLStringList lines(CSLLoad(file.c_str()));
    return crs.importFromESRI(lines.List()) == OGRERR_NONE;
  };
  const ErrorTrap ignored;
  OGRSpatialReference first;
  OGRSpatialReference second;
  return read(a, first) && read(b, second) && first.IsSame(&second) != 0;
}

}  // namespace

StagedFile::StagedFile(std::string final_path, const GDALDriver* raster_driver) {
  std::error_code error;
  if (fs::is_directory(final_path, error)) {
    if (!is_raster_folder(final_path, raster_driver))
      throw IoError(final_path, ": this is a folder. Give a file name");
    final_path = fs::canonical(final_path);
  }
  final_path_ = driver::anchored(final_path);
  movable_ = !driver::is_virtual_path(final_path) && !fs::is_other(final_path, error);
  if (movable_ && fs::is_symlink(final_path, error) && fs::exists(final_path, error))
    final_path_ = fs::canonical(final_path);
  const std::string name = format::file_name_of(final_path_);
  if (movable_) {
    constexpr std::size_t kMaxStem = 200;
    folder_ = cat(format::folder_of(final_path_), "/.", unlike_an_archive(name.substr(0, kMaxStem)),
                  ".partial");
  } else {
    folder_ =
        driver::anchored(cat(CPLGetConfigOption("CPL_TMPDIR", CPLGetConfigOption("TMPDIR", "/tmp")),
                             "/gdal-spt-XXXXXX"));
    if (mkdtemp(folder_.data()) == nullptr) {
      error = last_error();
      fail(final_path, cat("write in ", format::folder_of(folder_)), error);
    }
  }
  std::tie(folder_descriptor_, lock_) = lock_folder(folder_, final_path);
  empty_folder(folder_);
  WatchedFiles::take_failure(folder_);  // Of an earlier attempt in this process.
  path_ = cat(folder_, '/', name.empty() ? "output" : name);
  emergency().descriptor = folder_descriptor_;
  emergency().folder = folder_.c_str();
}

StagedFile::~StagedFile() {
  const char* ours = folder_.c_str();
  emergency().folder.compare_exchange_strong(ours, nullptr);
  empty_folder(folder_);
  // NFS keeps a deleted file in its folder for as long as it is open.
  unlinkat(folder_descriptor_, std::string(kLockName).c_str(), 0);
  close(lock_);
  close(folder_descriptor_);
  rmdir(folder_.c_str());
}

std::string StagedFile::path() const {
  return WatchedFiles::path_to(path_);
}

std::string StagedFile::work_path(const std::string& name) const {
  return WatchedFiles::path_to(cat(folder_, '/', kWorkPrefix, name));
}

std::uint64_t StagedFile::free_bytes() const {
  std::error_code unknown;
  return fs::space(folder_, unknown).available;
}

void StagedFile::publish() {
  if (const std::string cause = WatchedFiles::take_failure(folder_); !cause.empty())
    throw IoError(final_path_, ": cannot write: ", cause);
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (entry.path() != path_ && !entry.path().filename().string().starts_with(kWorkPrefix))
      files.push_back(entry.path());
  }
  if (fs::exists(path_)) files.emplace_back(path_);  // Last, so that it never lacks its side files.
  const auto target_of = [&](const fs::path& file) {
    return file == path_ ? final_path_
                         : cat(format::folder_of(final_path_), '/', file.filename().string());
  };
  if (!movable_ && !driver::is_virtual_path(final_path_)) return copy_to_device(path_, final_path_);
  std::vector<std::string> outdated;
  if (!final_path_.starts_with("/vsistdout")) outdated = side_files_of(final_path_);
  for (const fs::path& file : files) std::erase(outdated, target_of(file));
  if (!movable_) {
    for (const std::string& file : outdated) VSIUnlink(file.c_str());
    const ErrorTrap trap;
    for (const fs::path& file : files) {
      if (final_path_.starts_with("/vsistdout") && file != path_) continue;
      trap.check(target_of(file) + ": cannot write",
                 CPLCopyFile(target_of(file).c_str(), file.c_str()) == 0);
    }
    return;
  }
  // roads.bil and roads.shp share roads.prj.
  std::erase_if(files, [&](const fs::path& file) {
    if (is_shapefile(final_path_) || !is_crs_of_a_shapefile(target_of(file))) return false;
    if (hold_the_same_crs(file, target_of(file))) return true;
    throw UsageError(final_path_, ": writing it would replace ", target_of(file),
                     ", which holds the CRS of a shapefile. Choose another name");
  });
  std::error_code error;
  // A power cut must not take both the old output and the new. A first output is not worth the
  // wait.
  if (fs::exists(final_path_, error)) {
    for (const fs::path& file : files) sync_file(file, final_path_);
    if (fs::is_directory(path_, error)) {
      for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path_))
        sync_file(entry, final_path_);
    }
  }
  for (const fs::path& file : files) move_into_place(file, target_of(file));
  for (const std::string& file : outdated) fs::remove(file, error);
}

void remove_staged_file_now() noexcept {
  const char* folder = emergency().folder;
  if (folder == nullptr) return;
  const int descriptor = emergency().descriptor;
  alignas(dirent64) std::array<char, 4096> entries{};
  // glibc has a wrapper only from 2.30 on.
  for (ssize_t size = 0;
       (size = syscall(SYS_getdents64, descriptor, entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
      unlinkat(descriptor, entry->d_name, 0);
      at += entry->d_reclen;
    }
  }
  rmdir(folder);
}

}  // namespace spt
