#include "lib/vector/repair.h"

#include <deque>

#include "driver/geometry_conversion.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"

namespace spt {
namespace {

using Area = std::unique_ptr<OGRMultiPolygon>;
using Overlay = OGRGeometry* (OGRGeometry::*)(const OGRGeometry*) const;

// Takes over the result of one of GEOS's operations.
Area polygons_of(OGRGeometry* result) {
  const std::unique_ptr<OGRGeometry> owned(result);
  if (!owned) throw UnnamedError(CPLGetLastErrorMsg());
  auto area = std::make_unique<OGRMultiPolygon>();
  add_polygons(*owned, *area);
  return area;
}

// The feature's polygons, with their rings closed, and without the rings that enclose nothing.
Area closed_polygons(const format::Geometries& g, std::size_t feature) {
  constexpr int kLeastRingPoints = 4;
  auto area = std::make_unique<OGRMultiPolygon>();
  for (auto part = g.part_starts[feature]; part < g.part_starts[feature + 1]; ++part) {
    if (g.part_kinds[part] == format::PartKind::outer_ring) {
      area->addGeometryDirectly(std::make_unique<OGRPolygon>().release());
    } else if (g.part_kinds[part] != format::PartKind::inner_ring) {
      continue;
    }
    auto ring = std::make_unique<OGRLinearRing>();
    ring->setPoints(static_cast<int>(g.point_starts[part + 1] - g.point_starts[part]),
                    reinterpret_cast<const OGRRawPoint*>(g.points.data() + g.point_starts[part]));
    ring->closeRings();
    if (ring->getNumPoints() >= kLeastRingPoints && area->getNumGeometries() > 0)
      area->getGeometryRef(area->getNumGeometries() - 1)->addRingDirectly(ring.release());
  }
  return area;
}

// In pairs, so that a polygon of many holes is not built again for each.
Area combined(std::deque<Area> areas, Overlay overlay) {
  for (; areas.size() > 1; areas.erase(areas.begin(), areas.begin() + 2))
    areas.push_back(polygons_of((*areas[0].*overlay)(areas[1].get())));
  return areas.empty() ? std::make_unique<OGRMultiPolygon>() : std::move(areas.front());
}

// MakeValid() of a whole polygon would lose a hole that shares an edge with its shell, as one does
// that a tear has cut. So it gets each ring alone.
Area even_odd_area(const OGRPolygon& polygon) {
  if (polygon.IsValid() != 0) return polygons_of(polygon.clone());
  std::deque<Area> rings;
  for (const OGRLinearRing* ring : polygon) {
    OGRPolygon alone;
    alone.addRingDirectly(ring->clone());
    rings.push_back(polygons_of(alone.MakeValid()));
  }
  return combined(std::move(rings), &OGRGeometry::SymDifference);
}

void repair(const format::Geometries& geometries, std::size_t feature, format::Geometries& out) {
  const CPLErrorStateBackuper last_error;
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  const Area given = closed_polygons(geometries, feature);
  std::deque<Area> polygons;
  for (const OGRPolygon* polygon : *given) polygons.push_back(even_odd_area(*polygon));
  const Area valid = combined(std::move(polygons), &OGRGeometry::Union);
  if (valid->IsEmpty() != 0) return out.add_feature_of(geometries, feature);
  driver::add_geometry(valid.get(), out);
}

bool is_valid(const format::Geometries& geometries, std::size_t feature) {
  const CPLErrorStateBackuper last_error;
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  return closed_polygons(geometries, feature)->IsValid() != 0;
}

}  // namespace

void add_polygons(const OGRGeometry& geometry, OGRMultiPolygon& out) {
  const OGRwkbGeometryType type = wkbFlatten(geometry.getGeometryType());
  if (type == wkbPolygon && geometry.IsEmpty() == 0) out.addGeometry(&geometry);
  if (type != wkbMultiPolygon && type != wkbGeometryCollection) return;
  for (const OGRGeometry* member : *geometry.toGeometryCollection()) add_polygons(*member, out);
}

std::shared_ptr<const source::Repairs> repairs_by_geos(bool validates, const std::string& subject) {
  if (validates && !OGRGeometryFactory::haveGEOS())
    throw UsageError("-validate needs a GDAL that is built with GEOS");
  auto repairs = std::make_shared<source::Repairs>();
  repairs->repair = [subject](const format::Geometries& geometries, std::size_t feature,
                              format::Geometries& out) {
    try {
      repair(geometries, feature, out);
    } catch (const UnnamedError& error) {
      throw Error(subject, ": GEOS cannot repair a polygon: ", error.what(),
                  ". Mend it, or leave it out with -where");
    }
  };
  if (validates) repairs->is_valid = is_valid;
  return repairs;
}

}  // namespace spt
