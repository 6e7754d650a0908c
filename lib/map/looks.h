// Selectors that give each feature its burn::Look.
#pragma once

#include <set>

#include "lib/map/map_data.h"

namespace spt {

enum class Painted { fills, inks, either };

/// `layer` is a copy of the map's layer of that number, perhaps with another condition. It and
/// `data` outlive the result. `hidden` are entries of the palette.
std::function<source::Selector()> look_selectors(const MapData& data, const SourceLayer& layer,
                                                 std::size_t number,
                                                 const std::set<std::size_t>& hidden,
                                                 Painted painted);

}  // namespace spt
