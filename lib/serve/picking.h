// Finds the features at a place on a map.
#pragma once

#include "lib/map/scene.h"

namespace spt {

/// Those that are shown within a few pixels of `place`, which is in the map's CRS, nearest first.
/// Each is {"layer": name, "attributes": [[name, text], ...]}, without the text for a null.
CPLJSONArray features_at(const Scene& scene, Point place, double pixel_size,
                         const Progress& progress);

/// The text itself if it is UTF-8, and otherwise with a mark for each byte beyond ASCII.
std::string as_utf8(const std::string& text);

}  // namespace spt
