#include "lib/burn/input.h"

#include "core/burn/drawing.h"
#include "core/common/stopwatch.h"
#include "lib/grid/source_area.h"
#include "lib/vector/numbers.h"

namespace spt {
namespace {

// Places the layer as if it were the whole source, which must not change where its pixels go.
std::optional<Box> area_to_read(const BurnOptions& options, GDALDataset* existing,
                                const SourceLayer& unread, bool is_alone) {
  const GridOptions& grid = options.grid;
  const bool has_own_crs =
      existing != nullptr || !grid.like.empty() || (!grid.target_crs.empty() && !grid.wants_utm());
  // Without a value, lines anywhere in the source turn its polygons into outlines.
  const bool has_own_rule = options.has_value() || options.measures();
  if (!is_alone && !(has_own_crs && has_own_rule && unread.crs)) return std::nullopt;
  const CPLErrorHandlerPusher repeated_by_the_plan(CPLQuietErrorHandler);
  try {
    std::vector<SourceLayer> layers = {unread};
    const Placement placement =
        place(grid_request(options, options.is_compatible(existing != nullptr)), layers, existing,
              [](const std::string&) {});
    const Window whole = {0, 0, placement.grid.width, placement.grid.height};
    return source_area(placement, unread.box(), options.window.value_or(whole),
                       burn::Drawing().reach);
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

}  // namespace

GridRequest grid_request(const BurnOptions& options, bool compatible) {
  GridRequest request = {options.grid, options.source.name, options.output.name, compatible,
                         options.resources.thread_count()};
  request.needs_plain_grid = options.measures() || options.has_metres_of_width();
  request.needs_heights = options.use_z;
  request.transformer_options = options.transformer_options;
  return request;
}

BurnInput::BurnInput(const BurnOptions& given, bool updating)
    : options(given),
      source(given.source, given.is_compatible(updating) ? VectorSource::Folder::gdal_data_set
                                                         : VectorSource::Folder::all_data_sets) {}

void BurnInput::read(LayerNeeds needs, const Progress& progress, const Notify& notify) {
  const Stopwatch watch;
  needs.value_field = options.attribute;
  needs.band_field = options.by ? options.by->field : "";
  needs.width_field = options.width ? options.width->field : "";
  needs.resources = options.resources;
  needs.output = options.output.name;
  layers = source.read_layers(needs, progress, notify);
  if (options.by)
    classes.emplace(*options.by, layers, options.most_classes(), options.resources.thread_count());
  if (!needs.width_field.empty())
    greatest_field_width = greatest_width(layers, options.resources.thread_count());
  read_seconds = watch.seconds();
}

void BurnInput::read_for_own_grid(GDALDataset* existing, const Progress& progress,
                                  const Notify& notify) {
  const GridOptions& grid = options.grid;
  const bool compatible = options.is_compatible(existing != nullptr);
  const bool follows_data = existing == nullptr && grid.follows_data();
  const bool derives_size = grid.size && std::ranges::count(*grid.size, 0) > 0;
  LayerNeeds needs = {
      .declared_extent = compatible && (follows_data || derives_size),
      .unfiltered = !compatible && (follows_data || (options.by && options.by->values.empty()))};
  if (!needs.declared_extent && !needs.unfiltered && !options.invert && !options.use_z &&
      !options.width && options.merge != MergeMode::spread && options.transformer_options.empty()) {
    needs.area = [this, existing](const SourceLayer& unread, bool is_alone) {
      const std::lock_guard lock(gdal_turn);
      return area_to_read(options, existing, unread, is_alone);
    };
  }
  read(needs, progress, notify);
}

void BurnInput::read_for_any_grid(const Progress& progress, const Notify& notify) {
  read({.declared_extent = true, .unfiltered = true}, progress, notify);
}

void BurnInput::lend_to(BurnOptions& other) const {
  const auto choices = [](const BurnOptions& o) {
    const SourceOptions& s = o.source;
    return std::tuple(s.open.settings, s.layers, s.where, s.sql, s.dialect, s.crs, o.attribute,
                      o.by, o.width ? o.width->field : "");
  };
  refuse_if(choices(other) != choices(options),
            options.source.name +
                " has been read with other -l, -where, -sql, -dialect, -oo, -s_srs, -a or -by, or "
                "another field for -width. "
                "Give the same, or open it again");
  other.source = options.source;
}

}  // namespace spt
