// The files of the page, which the build puts into the program. Leaflet's come from its package.
#pragma once

#include <span>
#include <string_view>

namespace spt {

struct PageFile {
  std::string_view path;
  const char* type;
  std::string_view bytes;
};

std::span<const PageFile> page_files();

}  // namespace spt
