#include "lib/grid/placement.h"

#include "core/source/map_boxes.h"
#include "lib/gdal/guard.h"
#include "lib/grid/grid.h"
#include "lib/grid/pixel_transformer.h"
#include "lib/raster/input.h"

namespace spt {
namespace {

// More than any datum shift moves a point.
constexpr double kDatumSlackMetres = 2000;

// GDAL gives no CRS to a netCDF file whose axes are only marked as longitude and latitude.
bool is_marked_as_degrees(GDALDataset& dataset, const Georeference& grid) {
  const Box extent =
      bounds_of(Window{0, 0, grid.width, grid.height}.box().padded(-0.5), grid.from_pixel);
  CSLConstList items = dataset.GetMetadata();
  return Box{{-360, 360}, {-90, 90}}.padded(1e-3).holds(extent) &&
         std::any_of(items, items + CSLCount(items), [](const char* item) {
           const std::string text = lower_case(item);
           return text.ends_with("#units=degrees_north") ||
                  text.ends_with("#standard_name=latitude");
         });
}

Georeference grid_like(const std::string& path) {
  const GDALDatasetUniquePtr dataset = open_raster(path, false);
  if (!geotransform_of(*dataset))
    throw UsageError(path, ": -like needs a raster with a geotransform. Make one with gdalwarp");
  Georeference grid = Georeference::of(*dataset);
  if (!grid.crs && is_marked_as_degrees(*dataset, grid)) grid.crs = parse_crs("EPSG:4326", "");
  return grid;
}

void warn_of_missing_crs(const GridRequest& options, const std::vector<SourceLayer>& layers,
                         const Crs& raster) {
  const auto odd = std::ranges::find_if(layers, [&](const SourceLayer& layer) {
    return (layer.crs == nullptr) != (raster == nullptr);
  });
  if (odd == layers.end() || !options.transformer_options.empty()) return;
  warn(options.source, ", layer ", odd->name, " has ", describe(odd->crs.get()),
       " but the raster has ", describe(raster.get()), ", so coordinates are used as they are",
       raster ? ". If they differ, give the source's CRS with -s_srs" : "");
}

// `is_given` says that the target is the CRS of a raster that the user has named.
Routes find_routes(const GridRequest& options, const std::vector<SourceLayer>& layers,
                   const Crs& target, bool is_given) {
  Routes routes;
  for (const SourceLayer& layer : layers)
    routes.try_emplace(layer.crs.get(), layer.crs).first->second.extent.add(layer.box());
  if (!options.assigned_crs.empty()) return routes;
  for (auto& [crs, route] : routes) {
    try {
      route.to_map = resolve_transformation(route.crs, target, route.extent, options.needs_heights);
    } catch (const UsageError& error) {
      // As gdal_rasterize does. A local CRS is often the raster's own, under another name.
      if (!is_given || !(options.compatible || crs->IsLocal() != 0 || target->IsLocal() != 0))
        throw;
      warn(options.source, ": coordinates are used as they are. ", error.what());
    }
  }
  return routes;
}

// Returns whether the routes now lead straight to pixels.
bool apply_transformer_options(const GridRequest& options, const Georeference& raster,
                               GDALDataset* existing, Routes& routes) {
  const CPLStringList list = to_string_list(options.transformer_options);
  const bool only_names_crs = list.size() == 1 && list.FetchNameValue("SRC_SRS") != nullptr &&
                              raster.crs && std::ranges::all_of(routes, [](const auto& entry) {
                                return entry.second.to_map.kind == Transformation::Kind::none;
                              });
  if (only_names_crs) {
    for (auto& [crs, route] : routes) {
      route.crs = parse_crs(list.FetchNameValue("SRC_SRS"), "-to SRC_SRS");
      route.to_map = resolve_transformation(route.crs, raster.crs, route.extent);
    }
    return false;
  }
  refuse_if(
      options.needs_plain_grid || options.wrap_dateline,
      "Lengths, areas and -wrapdateline need a plain grid, without -to, ground control points "
      "or RPCs");
  for (auto& [crs, route] : routes)
    route.to_map = then_to_pixels(route.to_map, raster, existing, options.transformer_options);
  return true;
}

// `find_tears` is asked once for each route.
std::vector<source::PlacedLayer> follow(
    const std::vector<SourceLayer>& layers, const Routes& routes,
    const std::function<std::shared_ptr<const source::Tears>(const Route&)>& find_tears) {
  std::map<const OGRSpatialReference*, std::shared_ptr<const source::Tears>> tears;
  for (const auto& [crs, route] : routes)
    tears[crs] = route.extent.empty() ? nullptr : find_tears(route);
  std::vector<source::PlacedLayer> placed;
  placed.reserve(layers.size());
  for (const SourceLayer& layer : layers)
    placed.push_back(
        {layer.features, routes.at(layer.crs.get()).to_map, 0, tears[layer.crs.get()]});
  return placed;
}

// Projections are torn in the same places for every grid.
KnownMaps::Map map_in(const Crs& crs, const GridRequest& options,
                      const std::vector<SourceLayer>& layers, bool is_given, KnownMaps* known) {
  constexpr std::size_t kMostMaps = 128;
  const std::string key = known == nullptr
                              ? ""
                              : cat(identity_of(crs.get()), '\n', int{is_given},
                                    int{options.compatible}, int{options.wrap_dateline},
                                    int{options.needs_heights}, int{options.assigned_crs.empty()});
  if (known != nullptr && known->by_request.contains(key)) return known->by_request.at(key);
  KnownMaps::Map map = {find_routes(options, layers, crs, is_given), {}};
  map.layers = follow(layers, map.routes,
                      [&](const Route& route) { return tears_of_projection(options, route, crs); });
  if (known == nullptr) return map;
  for (source::PlacedLayer& layer : map.layers)
    layer.boxes = std::make_shared<source::MapBoxes>(layer.blocks);
  if (known->by_request.size() == kMostMaps) known->by_request.clear();
  return known->by_request[key] = map;
}

}  // namespace

Placement place(const GridRequest& options, std::vector<SourceLayer>& layers, GDALDataset* existing,
                const Notify& notify, KnownMaps* known) {
  Georeference raster;
  const bool is_given = existing != nullptr || !options.like.empty();
  if (is_given)
    raster = existing != nullptr ? Georeference::of(*existing) : grid_like(options.like);
  Crs crs = is_given ? raster.crs : in_raster_order(choose_target_crs(options, layers, notify));
  const bool has_rpcs = existing != nullptr && existing->GetMetadata("RPC") != nullptr;
  if (!crs && has_rpcs) crs = parse_crs("EPSG:4326", "");  // RPCs are defined on it.
  if (is_given) warn_of_missing_crs(options, layers, crs);
  if (options.wrap_dateline && !crs) {
    throw UsageError(options.source, " has no CRS, so -wrapdateline cannot tell where the ",
                     "antimeridian is. Give one with -s_srs");
  }

  KnownMaps::Map map = map_in(crs, options, layers, is_given, known);
  Routes& routes = map.routes;
  std::vector<source::PlacedLayer>& placed = map.layers;
  if (!is_given)
    raster = options.compatible ? compatible_grid(options, layers, crs)
                                : own_grid(options, layers, placed, crs, notify);
  const bool has_other_georeferencing = existing != nullptr && !geotransform_of(*existing) &&
                                        (existing->GetGCPCount() > 0 || has_rpcs);
  const bool has_transformer = !options.transformer_options.empty() || has_other_georeferencing;
  const bool to_pixels =
      has_transformer && apply_transformer_options(options, raster, existing, routes);
  if (to_pixels) {
    placed = follow(layers, routes, [](const Route&) { return nullptr; });
  } else if (raster.crs && x_is_longitude(*raster.crs)) {
    const std::vector<source::PlacedLayer> torn = follow(layers, routes, [&](const Route& route) {
      return tears_of_geographic(options, route, raster);
    });
    // A layer that meets no tear keeps what is known of where its blocks lie.
    for (std::size_t i = 0; i < torn.size(); ++i) {
      if (torn[i].tears || has_transformer) placed[i] = torn[i];
    }
  } else if (has_transformer) {
    placed = follow(layers, routes,
                    [&](const Route& route) { return tears_of_projection(options, route, crs); });
  }

  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (placed[i].to_map.kind != Transformation::Kind::proj) continue;
    // Nothing is known of a transformer to pixels, and x and y alone do not place a geocentric
    // point, so none of their blocks is culled.
    const bool is_unknown = to_pixels || (layers[i].crs && layers[i].crs->IsGeocentric() != 0);
    placed[i].slack = is_unknown ? kInfinity : kDatumSlackMetres / metres_per_unit(*crs);
  }
  const auto in_degrees = [](const SourceLayer& layer) {
    return layer.crs && x_is_longitude(*layer.crs);
  };
  if (options.wrap_dateline && !x_is_longitude(*crs) && std::ranges::none_of(layers, in_degrees))
    warn(
        "-wrapdateline does nothing, because neither the source nor the raster is in longitude and "
        "latitude");
  return {raster,
          {raster.width, raster.height, to_pixels ? kNorthUpPixels : raster.to_pixel()},
          to_pixels ? kNorthUpPixels : raster.from_pixel,
          std::move(placed)};
}

}  // namespace spt
