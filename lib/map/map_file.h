// An .sptmap: a small JSON file that names a map's sources, its grid and its style.
#pragma once

#include "core/common/progress.h"
#include "lib/map/options.h"
#include "lib/raster/georeference.h"

namespace spt {

/// Returns the grid. Unless the options give a size, its pixels are about half a metre.
Georeference write_map_file(const MapOptions& options, const Progress& progress,
                            const Notify& notify);

struct MapFile {
  /// They let in only formats that can be read without running SQL or writing a file.
  MapOptions options;
  Georeference grid;

  /// Opens no source. Throws an Error that names the file.
  static MapFile read(const std::string& path);
};

}  // namespace spt
