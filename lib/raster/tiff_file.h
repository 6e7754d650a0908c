// A file that libtiff reads or writes through GDAL's virtual file system.
#pragma once

#include <cpl_vsi.h>
#include <tiffio.h>

#include <span>
#include <string>

#include "lib/raster/tile_grid.h"

namespace spt {

/// libtiff seeks to the end and writes once for each tile. Here the seek is only noted and the
/// appends are gathered, so that the system sees one call for each megabyte.
class TiffFile {
 public:
  /// `mode` is TIFFOpen()'s. `name` is the output's, for messages.
  TiffFile(const std::string& path, const std::string& mode, std::string name);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  /// Drops whatever close() has not written.
  ~TiffFile();

  TIFF* tiff() const { return tiff_; }
  /// Throws an IoError with the first cause, if libtiff's call or any before it has failed.
  void check(bool succeeded) const;

  /// Appends bytes of which libtiff knows nothing.
  void append(std::span<const std::uint8_t> bytes);
  /// Appends a tile of the current directory, which is compressed already.
  void append_tile(std::size_t tile, std::span<const std::uint8_t> compressed);
  /// Writes the offsets and the sizes of the current directory's tiles.
  void write_tile_index();
  void close();

 private:
  tmsize_t read(void* bytes, tmsize_t size);
  tmsize_t write(const void* bytes, tmsize_t size);
  toff_t seek(toff_t offset, int whence);
  bool write_at(std::uint64_t offset, const void* bytes, std::size_t size);
  bool write_tail();
  /// Keeps the system's message if a call has failed.
  bool noted(bool succeeded);

  std::string name_;
  std::string failure_;
  VSILFILE* handle_ = nullptr;
  TIFF* tiff_ = nullptr;
  std::uint64_t position_ = 0;
  std::uint64_t size_ = 0;  ///< With the tail.
  TileBytes tail_;          ///< The last bytes of the file, which are not yet written.
};

}  // namespace spt
