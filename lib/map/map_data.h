// A map's source once it has been read and placed in a CRS, with its style.
#pragma once

#include "lib/grid/placement.h"
#include "lib/map/options.h"
#include "lib/map/palette.h"

namespace spt {

/// Make it const. Any number of threads may then use it, but for its CRS objects.
struct MapData {
  enum class Use {
    picture,
    /// All fields are read, and conditions are evaluated by OGR and never by the source's driver.
    browsing,
  };

  MapData(MapOptions given, Use use, const Progress& progress, const Notify& notify);
  MapData(const MapData&) = delete;
  MapData& operator=(const MapData&) = delete;

  bool has(format::PartKind kind) const { return (kinds & bit_of(kind)) != 0; }

  MapOptions options;
  Style style;
  VectorSource source;
  std::vector<SourceLayer> layers;
  std::vector<std::shared_ptr<OGRLayer>> definitions;  ///< For browsing, one for each layer.
  unsigned kinds = 0;                                  ///< Of the parts of all layers.
  std::optional<BandClasses> classes;
  std::optional<Palette> palette;
  Placement placement;  ///< Its layers serve any grid in its CRS.
  double greatest_field_width = 0;
  /// On the ground, in the middle of the map. Set only if a width needs it.
  double metres_per_unit = 1;
};

}  // namespace spt
