// Keeps an output out of sight until it is whole. It is written under its own name in a hidden
// folder, so that a format's side files get their right names too, and moved into place at the end.
#pragma once

#include <cstdint>
#include <string>

class GDALDriver;

namespace spt {

class StagedFile {
 public:
  /// Throws if another process is writing the same output. Clears what a killed one left.
  /// A folder in its place is refused, unless it is a raster of that driver.
  explicit StagedFile(std::string final_path, const GDALDriver* raster_driver = nullptr);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  /// Removes whatever was not published.
  ~StagedFile();

  /// Where GDAL is to write the output. Like a work path, it may be one of GDAL's virtual paths.
  std::string path() const;
  /// A place for an intermediate file, which is never published.
  std::string work_path(const std::string& name) const;
  std::uint64_t free_bytes() const;

  /// Replaces the old output, and removes the files that described it.
  void publish();

 private:
  std::string final_path_;
  bool movable_;  ///< The final place is in the same file system.
  std::string folder_;
  std::string path_;
  int lock_ = -1;  ///< The descriptor of a file in the folder.
  int folder_descriptor_ = -1;
};

/// Removes the newest staged output. Safe in a signal handler.
void remove_staged_file_now() noexcept;

}  // namespace spt
