# Writes the source that holds the web map's page, from lib/serve/page/ and Leaflet's package.

function(spt_write_page_files output)
  set(own "${PROJECT_SOURCE_DIR}/lib/serve/page")
  set(entries "")
  foreach(file "${own}/index.html" "${own}/map.css" "${own}/map.js"
               "${SPT_LEAFLET_DIR}/leaflet.css" "${SPT_LEAFLET_DIR}/leaflet.js")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    cmake_path(GET file FILENAME name)
    cmake_path(GET file EXTENSION LAST_ONLY type)
    string(REPLACE ".js" ".javascript" type "${type}")
    string(REPLACE "." "text/" type "${type}")
    string(REPLACE "index.html" "" name "${name}")
    file(SIZE "${file}" size)
    file(READ "${file}" bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND entries "    {\"/${name}\", \"${type}; charset=utf-8\", {\"${bytes}\", ${size}}},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT [[
// NOLINTBEGIN
#include "lib/serve/page_files.h"

std::span<const spt::PageFile> spt::page_files() {
  static const PageFile files[] = {
@entries@  };
  return files;
}
// NOLINTEND
]])
endfunction()
