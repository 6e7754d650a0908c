// QGIS shows any raster of three bands or more as a colour composite, unless a style lies beside
// it.
#pragma once

#include <string_view>

namespace spt {

/// The first band, with change in vermilion and the rest in light grey.
inline constexpr std::string_view kQgisStyle = R"(<!DOCTYPE qgis>
<qgis version="3.22.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="paletted" band="1" opacity="1" alphaBand="-1">
      <colorPalette>
        <paletteEntry value="0" color="#eeeeee" alpha="255" label="No change"/>
        <paletteEntry value="1" color="#d55e00" alpha="255" label="Change"/>
      </colorPalette>
    </rasterrenderer>
  </pipe>
</qgis>
)";

}  // namespace spt
