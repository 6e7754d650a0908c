#include "lib/burn/inversion.h"

#include "driver/geometry_conversion.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/vector/spool.h"

namespace spt::apps {
namespace {

using GeometryPtr = std::unique_ptr<OGRGeometry>;

void add_polygons(const OGRGeometry& geometry, OGRMultiPolygon& out) {
  const OGRwkbGeometryType type = wkbFlatten(geometry.getGeometryType());
  if (type == wkbPolygon && geometry.IsEmpty() == 0) out.addGeometry(&geometry);
  if (type != wkbMultiPolygon && type != wkbGeometryCollection) return;
  for (const OGRGeometry* member : *geometry.toGeometryCollection()) add_polygons(*member, out);
}

class Collector {
 public:
  void add_layer(const burn::LayerJob& job, const Progress& progress) {
    styler_ = job.make_styler ? job.make_styler() : nullptr;
    transform_ = job.make_transformer();
    for (std::size_t page = 0; page < job.stored().pages.size(); ++page) {
      for (const format::BlockEntry& block : job.reader->read_page(job.layer, page)) {
        progress(0);
        add_block(job, block);
      }
    }
  }

  void add_block(const burn::LayerJob& job, const format::BlockEntry& block) {
    format::Geometries g;
    job.reader->read_geometries(block, g);
    if (job.seam && job.seam->wrap && !job.seam->after_transform)
      g = burn::wrapped(g, job.seam->span);
    for (Point& point : g.points) transform_(&point.x, &point.y, 1);
    burn::FeatureStyles styles;
    if (styler_) styler_(block, styles);
    for (std::size_t row = 0; row < g.size(); ++row) {
      const format::Shape shape = format::shape_of(g.types[row]);
      if (shape == format::Shape::none ||
          (!styles.bands.empty() && styles.bands[row] == burn::FeatureStyles::kSkipped))
        continue;
      if (!first_value && !styles.values.empty()) first_value = styles.values[row];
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

  burn::Styler styler_;
  burn::Transformer transform_;
};

GeometryPtr surroundings(const burn::Grid& grid, const burn::Affine& from_pixel) {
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

burn::LayerJob inverted(std::span<const burn::LayerJob> jobs, const burn::Affine& from_pixel,
                        const BurnOptions& options, const Progress& progress) {
  const std::string& subject = options.source;
  const burn::LayerJob& job = jobs.front();
  if (!OGRGeometryFactory::haveGEOS()) throw UsageError("-i needs a GDAL that is built with GEOS");
  Collector collector;
  for (const burn::LayerJob& layer : jobs) collector.add_layer(layer, progress);
  if (collector.others > 0)
    driver::warn(subject, ": -i ignores ", counted(collector.others, "feature"),
                 " that are not polygons");
  if (collector.unprojected > 0)
    driver::warn(subject, ": dropped ", counted(collector.unprojected, "polygon"),
                 " that cannot be projected");

  GeometryPtr outside = surroundings(job.drawing.grid, from_pixel);
  if (collector.polygons.IsEmpty() == 0) {
    const ErrorTrap trap;
    const GeometryPtr inside(collector.polygons.UnionCascaded());
    outside.reset(inside ? outside->Difference(inside.get()) : nullptr);
    trap.check(subject + ": GEOS cannot invert the polygons", outside != nullptr);
  }
  format::Features block;
  driver::add_geometry(outside.get(), block.geometries);
  const auto writer = make_scratch_writer(options, {});
  writer->add_block(0, format::encode_block(block, format::Encoding::raw));
  writer->commit();

  burn::LayerJob result;
  result.reader = writer->reader(format::Verify::blocks);
  result.drawing = job.drawing;
  result.drawing.pipeline = {};
  if (!options.attribute.empty() && options.merge != MergeMode::count) {
    result.make_styler = [value = collector.first_value.value_or(0)] {
      return [value](const format::BlockEntry&, burn::FeatureStyles& out) { out.values = {value}; };
    };
  }
  return result;
}

}  // namespace spt::apps
