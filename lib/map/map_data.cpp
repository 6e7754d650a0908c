#include "lib/map/map_data.h"

#include "core/source/map_boxes.h"
#include "driver/attribute_filter.h"
#include "driver/schema_conversion.h"
#include "lib/drawing/map_metric.h"
#include "lib/gdal/error_trap.h"
#include "lib/vector/numbers.h"

namespace spt {
namespace {

// A layer without features, for which conditions can be compiled.
class DefinitionLayer final : public OGRLayer {
 public:
  explicit DefinitionLayer(const format::Schema& schema)
      : definition_(driver::to_ogr_definition(schema)) {}

  SPT_CONST_SINCE_3_12 OGRFeatureDefn* GetLayerDefn() SPT_CONST_SINCE_3_12 override {
    return definition_.get();
  }
  int TestCapability(const char* /*name*/) SPT_CONST_SINCE_3_12 override { return FALSE; }
  void ResetReading() override {}
  OGRFeature* GetNextFeature() override { return nullptr; }

 private:
  driver::DefinitionPtr definition_;
};

SourceOptions source_for(SourceOptions source, MapData::Use use) {
  if (use == MapData::Use::browsing) source.where.clear();
  return source;
}

double ground_metres_per_unit(const Placement& placement) {
  const Georeference& raster = placement.raster;
  const MapMetric metric(placement, {.on_ground = raster.crs && raster.crs->IsProjected() != 0});
  const Affine& a = raster.from_pixel;
  return std::sqrt(burn::density_at(metric.get(), {raster.width / 2.0, raster.height / 2.0}) /
                   std::abs(a.xx * a.yy - a.xy * a.yx));
}

}  // namespace

MapData::MapData(MapOptions given, Use use, const Progress& progress, const Notify& notify)
    : options(std::move(given)),
      style(Style::of(options.settings)),
      source(source_for(options.source, use), VectorSource::Folder::all_data_sets) {
  const unsigned threads = options.resources.thread_count();
  layers = source.read_layers({.value_field = style.attribute,
                               .band_field = style.by ? style.by->field : "",
                               .width_field = style.width_field(),
                               .all_fields = use == Use::browsing,
                               .unfiltered = true,
                               .resources = options.resources,
                               .output = options.output.name},
                              progress, notify);
  for (std::size_t i = 0; use == Use::browsing && i < layers.size(); ++i) {
    SourceLayer& layer = layers[i];
    layer.definition =
        definitions.emplace_back(std::make_shared<DefinitionLayer>(layer.features.layer().schema))
            .get();
    layer.pending_where = options.source.where;
    if (!layer.pending_where.empty())
      const driver::AttributeFilter checked(*layer.definition, layer.pending_where);
  }
  kinds = kinds_of_parts(layers);
  if (style.by) classes.emplace(*style.by, layers, BandClasses::kMaxBands, threads, true);
  palette.emplace(style, layers, classes ? &*classes : nullptr);
  if (!style.width_field().empty()) greatest_field_width = greatest_width(layers, threads);

  GridRequest request = {options.grid, options.source.name, options.output.name, false, threads};
  constexpr double kMarginPixels = 12;
  request.margin_pixels = kMarginPixels;
  request.needs_square_pixels = true;
  placement = place(request, layers, nullptr, notify);
  for (source::PlacedLayer& layer : placement.layers)
    layer.boxes = std::make_shared<source::MapBoxes>(layer.blocks);
  if (std::ranges::any_of(style.widths, [](const auto& entry) { return !entry.second.in_pixels; }))
    metres_per_unit = ground_metres_per_unit(placement);
}

}  // namespace spt
