// gdal_gpu_map as a function, for the outputs that are files.
#pragma once

#include "lib/map/map_data.h"

namespace spt {

struct MapResult {
  GDALDatasetUniquePtr in_memory;  ///< The picture, if the output has no name.
  int width = 0;
  int height = 0;
  std::string crs;
  bool on_gpu = false;
  double read_seconds = 0;
  double draw_seconds = 0;
  double total_seconds = 0;

  /// What -timing prints.
  std::string as_json() const;
};

/// Writes a picture, or an .sptmap.
MapResult draw_map(const MapOptions& options, const Progress& progress, const Notify& notify);

/// The most pixels to draw at once.
std::size_t pixels_at_once(const Resources& resources);

}  // namespace spt
