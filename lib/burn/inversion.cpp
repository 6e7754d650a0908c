#include "lib/burn/inversion.h"

#include "driver/geometry_conversion.h"
#include "driver/vsi_storage.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/vector/repair.h"

namespace spt {
namespace {

using GeometryPtr = std::unique_ptr<OGRGeometry>;

class Collector {
 public:
  void add_layer(const source::PlacedLayer& layer, const Progress& progress) {
    const source::Selector select = layer.make_selector ? layer.make_selector() : nullptr;
    source::Placer placer(layer);
    source::Selection selection;
    layer.blocks.for_each_block(1, [&](format::LazyBlock& block, unsigned) {
      progress(0);
      format::Geometries geometries = block.geometries();
      placer.place(geometries);
      if (select) select(block.entry(), selection);
      add_block(geometries, selection);
    });
  }

  void add_block(format::Geometries& g, const source::Selection& selection) {
    for (std::size_t row = 0; row < g.size(); ++row) {
      const format::Shape shape = format::shape_of(g.types[row]);
      if (shape == format::Shape::none || selection.skips(row)) continue;
      if (!first_value && !selection.values.empty()) first_value = selection.values[row];
      if (shape != format::Shape::polygon && shape != format::Shape::multi_polygon) {
        ++others;
      } else if (!std::ranges::all_of(g.points_of_feature(row), is_finite)) {
        ++unprojected;
      } else {
        g.types[row] =
            format::geometry_type(format::Shape::multi_polygon, format::has_z(g.types[row]));
        add_feature(driver::to_ogr_geometry(g, row));
      }
    }
  }

  OGRMultiPolygon polygons;
  std::optional<std::uint64_t> first_value;
  std::uint64_t others = 0;
  std::uint64_t unprojected = 0;

 private:
  void add_feature(const GeometryPtr& feature) {
    const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
    feature->closeRings();
    for (const OGRPolygon* polygon : *feature->toMultiPolygon()) {
      const GeometryPtr valid(polygon->IsValid() != 0 ? polygon->clone() : polygon->MakeValid());
      if (valid) add_polygons(*valid, polygons);
    }
  }
};

// The grid with a border of two pixels, so that no edge of the complement runs along its own.
GeometryPtr surroundings(const Grid& grid, const Affine& from_pixel) {
  const double right = grid.width + 2.0;
  const double bottom = grid.height + 2.0;
  OGRLinearRing ring;
  for (const Point corner : {Point{-2, -2}, {right, -2}, {right, bottom}, {-2, bottom}, {-2, -2}}) {
    ring.addPoint(from_pixel(corner).x, from_pixel(corner).y);
  }
  auto polygon = std::make_unique<OGRPolygon>();
  polygon->addRing(&ring);
  return polygon;
}

}  // namespace

source::PlacedLayer inverted(std::span<const source::PlacedLayer> layers, const BurnPlan& plan,
                             const Progress& progress) {
  const BurnOptions& options = plan.options;
  const std::string& subject = options.source.name;
  if (!OGRGeometryFactory::haveGEOS()) throw UsageError("-i needs a GDAL that is built with GEOS");
  Collector collector;
  for (const source::PlacedLayer& layer : layers) collector.add_layer(layer, progress);
  if (collector.others > 0)
    warn(subject, ": -i ignores ", counted(collector.others, "feature"), " that are not polygons");
  if (collector.unprojected > 0)
    warn(subject, ": dropped ", counted(collector.unprojected, "polygon"),
         " that cannot be projected");

  GeometryPtr outside = surroundings(plan.placement.grid, plan.placement.map_from_pixel);
  if (collector.polygons.IsEmpty() == 0) {
    const ErrorTrap trap;
    const GeometryPtr inside(collector.polygons.UnionCascaded());
    outside.reset(inside ? outside->Difference(inside.get()) : nullptr);
    trap.check(subject + ": GEOS cannot invert the polygons", outside != nullptr);
  }
  format::Features block;
  driver::add_geometry(outside.get(), block.geometries);
  source::Spool spool(driver::scratch_storage_near(options.output.name, block.memory_size() * 2),
                      {});
  spool.add(format::encode_block(block, format::Encoding::raw));
  source::PlacedLayer result = {spool.finish()};
  if (!options.attribute.empty() && options.merge != MergeMode::count) {
    result.make_selector = [value = collector.first_value.value_or(0)] {
      return [value](const format::BlockEntry&, source::Selection& out) { out.values = {value}; };
    };
  }
  return result;
}

}  // namespace spt
