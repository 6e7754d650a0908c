#include "core/format/storage.h"

namespace spt::format {

FileRange File::map(std::uint64_t offset, std::size_t size) const {
  static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= 16);
  const std::shared_ptr<std::uint8_t[]> buffer(new std::uint8_t[size]);
  read(offset, {buffer.get(), size});
  return {{buffer.get(), size}, buffer};
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return slash == 0 ? "/" : path.substr(0, slash);
}

std::string file_name_of(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace spt::format
