#include "lib/raster/tiff_file.h"

#include <cpl_string.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "lib/gdal/error_trap.h"

namespace spt {
namespace {

constexpr std::size_t kMostTailBytes = std::size_t{1} << 20;

TiffFile& tiff_file_of(thandle_t client) {
  return *static_cast<TiffFile*>(client);
}

int keep_first_tiff_error(TIFF*, void* failure, const char*, const char* format, va_list values) {
  auto& text = *static_cast<std::string*>(failure);
  if (text.empty()) text = CPLString().vPrintf(format, values);
  return 1;  // The process's own handlers are not called.
}

}  // namespace

TiffFile::TiffFile(const std::string& path, const std::string& mode, std::string name)
    : name_(std::move(name)) {
  const ErrorTrap quiet;
  handle_ = VSIFOpenL(path.c_str(), mode[0] == 'w' ? "w+b" : "r+b");
  check(noted(handle_ != nullptr));
  if (noted(VSIFSeekL(handle_, 0, SEEK_END) == 0)) size_ = VSIFTellL(handle_);

  TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options, keep_first_tiff_error, &failure_);
  // It warns of GeoTIFF's tags unless it is the copy with which GDAL has registered them.
  TIFFOpenOptionsSetWarningHandlerExtR(
      options, [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  tiff_ = TIFFClientOpenExt(
      name_.c_str(), mode.c_str(), this,
      [](thandle_t f, void* bytes, tmsize_t size) { return tiff_file_of(f).read(bytes, size); },
      [](thandle_t f, void* bytes, tmsize_t size) { return tiff_file_of(f).write(bytes, size); },
      [](thandle_t f, toff_t offset, int whence) { return tiff_file_of(f).seek(offset, whence); },
      [](thandle_t) { return 0; }, [](thandle_t f) -> toff_t { return tiff_file_of(f).size_; },
      nullptr, nullptr, options);
  TIFFOpenOptionsFree(options);
  if (tiff_ == nullptr) VSIFCloseL(handle_);
  check(tiff_ != nullptr);
}

TiffFile::~TiffFile() {
  const ErrorTrap quiet;
  failure_ = "abandoned";  // So nothing more is written.
  if (tiff_ != nullptr) TIFFClose(tiff_);
  if (handle_ != nullptr) VSIFCloseL(handle_);
}

void TiffFile::check(bool succeeded) const {
  if (!succeeded || (tiff_ != nullptr && !failure_.empty()))
    throw IoError(name_, ": cannot write: ", failure_.empty() ? "libtiff has failed" : failure_);
}

void TiffFile::append(std::span<const std::uint8_t> bytes) {
  position_ = size_;
  check(write(bytes.data(), std::ssize(bytes)) >= 0);
}

void TiffFile::append_tile(std::size_t tile, std::span<const std::uint8_t> compressed) {
  check(TIFFWriteRawTile(tiff_, tile, const_cast<std::uint8_t*>(compressed.data()),
                         std::ssize(compressed)) >= 0);
}

void TiffFile::write_tile_index() {
  check(TIFFForceStrileArrayWriting(tiff_) != 0);
}

void TiffFile::close() {
  const ErrorTrap quiet;
  check(TIFFFlush(tiff_) != 0 && write_tail());
  TIFFClose(std::exchange(tiff_, nullptr));
  check(noted(VSIFCloseL(std::exchange(handle_, nullptr)) == 0));
}

tmsize_t TiffFile::read(void* bytes, tmsize_t size) {
  if (!write_tail() || !noted(VSIFSeekL(handle_, position_, SEEK_SET) == 0)) return -1;
  const std::size_t count = VSIFReadL(bytes, 1, size, handle_);
  position_ += count;
  return static_cast<tmsize_t>(count);
}

tmsize_t TiffFile::write(const void* bytes, tmsize_t size) {
  if (!failure_.empty()) return -1;
  if (position_ + size > UINT32_MAX && TIFFIsBigTIFF(tiff_) == 0) {
    failure_ = "a classic TIFF holds at most 4 GB. Add -co BIGTIFF=YES";
    return -1;
  }
  const bool appends = position_ == size_;
  if (appends) {
    const auto* first = static_cast<const std::uint8_t*>(bytes);
    tail_.insert(tail_.end(), first, first + size);
  } else if (!write_tail() || !write_at(position_, bytes, size)) {
    return -1;
  }
  position_ += size;
  size_ = std::max(size_, position_);
  return tail_.size() < kMostTailBytes || write_tail() ? size : -1;
}

toff_t TiffFile::seek(toff_t offset, int whence) {
  position_ = offset + (whence == SEEK_END ? size_ : whence == SEEK_CUR ? position_ : 0);
  return position_;
}

bool TiffFile::write_at(std::uint64_t offset, const void* bytes, std::size_t size) {
  const ErrorTrap quiet;
  return noted(VSIFSeekL(handle_, offset, SEEK_SET) == 0 &&
               VSIFWriteL(bytes, 1, size, handle_) == size);
}

bool TiffFile::write_tail() {
  if (!failure_.empty()) return false;
  const bool written = tail_.empty() || write_at(size_ - tail_.size(), tail_.data(), tail_.size());
  tail_.clear();
  return written;
}

bool TiffFile::noted(bool succeeded) {
  if (!succeeded && failure_.empty()) failure_ = std::generic_category().message(errno);
  return succeeded;
}

}  // namespace spt
