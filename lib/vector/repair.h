// Makes polygons valid with GEOS.
#pragma once

#include <memory>

#include "core/source/repairs.h"

class OGRGeometry;
class OGRMultiPolygon;

namespace spt {

/// Copies the polygons of any geometry.
void add_polygons(const OGRGeometry& geometry, OGRMultiPolygon& out);

/// With `validates`, GEOS checks every polygon. `subject` starts the message if it fails.
std::shared_ptr<const source::Repairs> repairs_by_geos(bool validates, const std::string& subject);

}  // namespace spt
