#include "lib/grid/grid.h"

#include <climits>
#include <numbers>

#include "lib/gdal/guard.h"

namespace spt {
namespace {

constexpr int kFitWidth = 1920;  // Without -tr or -ts, the grid fits this many pixels.
constexpr int kFitHeight = 1080;
constexpr int kExtentSamples = 65;  // An extent is projected from a lattice with this many a side.

[[noreturn]] void fail_without_extent(const GridRequest& options) {
  throw UsageError(options.source,
                   ": there are no points to derive an extent from. Give one with -te");
}

Georeference make_grid(Point top_left, Point pixel, double width, double height, Crs crs) {
  if (!(width >= 1 && height >= 1 && pixel.x != 0 && pixel.y != 0 && is_finite(pixel))) {
    throw UsageError(
        "The grid has no pixels: the extent is flat, reversed or smaller than half a pixel. Check "
        "-te, and that -tr is in the units of the CRS");
  }
  if (width > INT_MAX || height > INT_MAX) {
    throw UsageError("A raster of ", std::floor(width), " x ", std::floor(height),
                     " pixels is above the limit of ", INT_MAX,
                     " a side. Check that -tr is in the units of the CRS");
  }
  return {static_cast<int>(width),
          static_cast<int>(height),
          {top_left.x, pixel.x, 0, top_left.y, 0, -pixel.y},
          std::move(crs)};
}

Box aligned(const Box& box, Point pixel) {
  return {{std::floor(box.x.min / pixel.x) * pixel.x, std::ceil(box.x.max / pixel.x) * pixel.x},
          {std::floor(box.y.min / pixel.y) * pixel.y, std::ceil(box.y.max / pixel.y) * pixel.y}};
}

Georeference grid_of_resolution(Box box, Point pixel, bool align, Crs crs) {
  if (align) box = aligned(box, pixel);
  return make_grid({box.x.min, box.y.max}, pixel, 0.5 + box.x.size() / pixel.x,
                   0.5 + box.y.size() / pixel.y, std::move(crs));
}

// A size of zero follows from the other and the shape of `shape`.
Point completed_size(const std::array<int, 2>& size, const Box& shape) {
  const auto width = static_cast<double>(size[0]);
  const auto height = static_cast<double>(size[1]);
  if (size[0] == 0)
    return {std::max(1.0, std::floor(height * shape.x.size() / shape.y.size())), height};
  if (size[1] == 0)
    return {width, std::max(1.0, std::floor(width * shape.y.size() / shape.x.size()))};
  return {width, height};
}

Georeference grid_of_size(const Box& box, Point size, Crs crs) {
  return make_grid({box.x.min, box.y.max}, {box.x.size() / size.x, box.y.size() / size.y}, size.x,
                   size.y, std::move(crs));
}

void warn_of_degrees(const GridRequest& options, const Crs& crs, const Box& extent) {
  if (!options.resolution || !crs || crs->IsGeographic() == 0) return;
  const double step = options.resolution->x;
  if (step >= 20 || (step >= 1 && step > std::max(extent.x.size(), extent.y.size()))) {
    warn("-tr ", step, ' ', options.resolution->y, " is in degrees, because the raster is in ",
         describe(crs.get()), ". For metres, add -t_srs utm or another projected CRS");
  }
}

// The bounds of every vertex on the map, for where samples of the extent cannot vouch for them.
Box projected_vertices(const source::PlacedLayer& layer, unsigned threads) {
  std::vector<source::Placer> placers(threads, source::Placer(layer));
  std::vector<Box> boxes(threads);
  layer.blocks.for_each_block(threads, [&](format::LazyBlock& block, unsigned thread) {
    format::Geometries geometries = block.geometries();
    placers[thread].place(geometries);
    boxes[thread].add(format::box_of(geometries.points));
  });
  Box all;
  for (const Box& box : boxes) all.add(box);
  return all;
}

Box projected_extent(const std::vector<SourceLayer>& layers,
                     std::span<const source::PlacedLayer> placed, unsigned threads) {
  Box all;
  std::optional<Box> sampled;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const Box stored = layers[i].box();
    // Thousands of layers may share one merged extent.
    if (sampled && layers[i].merged_extent && layers[i].crs == layers[i - 1].crs &&
        stored.holds(layers[i - 1].box()) && layers[i - 1].box().holds(stored))
      continue;
    sampled = stored.empty() || placed[i].to_map.kind == Transformation::Kind::none
                  ? stored
                  : project::transformed_box(compact_extent(layers[i]),
                                             placed[i].to_map.make_sampler(), kExtentSamples);
    source::PlacedLayer whole = placed[i];
    whole.blocks = layers[i].unfiltered;
    all.add(sampled ? *sampled : projected_vertices(whole, threads));
  }
  return all;
}

// Some projections have no end. They stop at half the Earth's circumference from their origin, as
// Web Mercator's square does at 85.05 degrees. Those that have an end fit within that.
Box within_projection(const Box& box, const OGRSpatialReference& crs, const Notify& notify) {
  const double unit = crs.GetLinearUnits();
  const double half = std::numbers::pi * crs.GetSemiMajor() / unit;
  const double nearly = half * (1 + 1e-6);
  if (Box{{-nearly, nearly}, {-nearly, nearly}}.holds(box)) return box;
  const Point origin = {crs.GetNormProjParm(SRS_PP_FALSE_EASTING) / unit,
                        crs.GetNormProjParm(SRS_PP_FALSE_NORTHING) / unit};
  const Box limit = Box{{origin.x, origin.x}, {origin.y, origin.y}}.padded(half);
  if (limit.padded(nearly - half).holds(box) || !limit.meets(box)) return box;
  notify(cat("The data reaches where ", describe(&crs),
             " grows without end, and the map stops short of that. -te sets another extent."));
  return {{std::max(box.x.min, limit.x.min), std::min(box.x.max, limit.x.max)},
          {std::max(box.y.min, limit.y.min), std::min(box.y.max, limit.y.max)}};
}

Box data_extent(const GridRequest& options, const std::vector<SourceLayer>& layers,
                std::span<const source::PlacedLayer> placed, const Crs& crs, const Notify& notify) {
  Box box = projected_extent(layers, placed, options.threads);
  if (box.empty()) {
    const auto layer =
        std::ranges::find_if(layers, [](const SourceLayer& l) { return !l.box().empty(); });
    if (layer == layers.end()) fail_without_extent(options);
    throw UsageError(options.source, ": nothing can be projected from ", describe(layer->crs.get()),
                     " to ", describe(crs.get()),
                     ", so one CRS is probably wrong. Give the source's with -s_srs");
  }
  if (options.wrap_dateline && crs && x_is_longitude(*crs)) {
    const Range world = {-full_turn(*crs) / 2, full_turn(*crs) / 2};
    if (box.x.size() > world.max || !world.holds(box.x)) box.x = world;
  }
  const bool projects = std::ranges::any_of(placed, [](const source::PlacedLayer& layer) {
    return layer.to_map.kind != Transformation::Kind::none;
  });
  return projects && crs->IsProjected() != 0 ? within_projection(box, *crs, notify) : box;
}

Box given_extent(const GridRequest& options, const Crs& crs) {
  const Box& given = options.extent.value();
  if (options.extent_crs.empty()) return given;
  std::optional<Box> box = transform_bounds(given, *parse_crs(options.extent_crs, "-te_srs"), *crs);
  if (!box)
    throw UsageError("-te cannot be transformed from ", options.extent_crs, " to ",
                     describe(crs.get()), ". Give XMIN YMIN XMAX YMAX, longitude first");
  if (box->x.max < box->x.min && crs->IsGeographic() != 0) box->x.max += full_turn(*crs);
  return *box;
}

// Square pixels, with the top left corner kept and the other two sides moved out by less than a
// pixel.
Georeference fitted_to_extent(const Box& box, Crs crs) {
  const double pixel = std::max(box.x.size() / kFitWidth, box.y.size() / kFitHeight);
  return make_grid({box.x.min, box.y.max}, {pixel, pixel}, std::ceil(box.x.size() / pixel - 1e-6),
                   std::ceil(box.y.size() / pixel - 1e-6), std::move(crs));
}

Georeference centred_on(const Box& box, Point pixel, Point size, Crs crs) {
  return make_grid({box.x.centre() - size.x * pixel.x / 2, box.y.centre() + size.y * pixel.y / 2},
                   pixel, size.x, size.y, std::move(crs));
}

// The pixel size that leaves half a pixel free at each end, and that coordinates can still resolve.
double spanning_pixel(const Range& range, double pixels) {
  return std::max(range.size() / std::max(pixels - 1, 0.5),
                  range.size() == 0 ? 0 : 0x1p-40 * std::max(-range.min, range.max));
}

Georeference fitted_to_data(const Box& box, const GridRequest& options, Crs crs) {
  const std::optional<std::array<int, 2>>& size = options.size;
  const Point most =
      size ? Point{1.0 * (*size)[0], 1.0 * (*size)[1]} : Point{kFitWidth, kFitHeight};
  const Point spanning = {most.x > 0 ? spanning_pixel(box.x, most.x) : 0,
                          most.y > 0 ? spanning_pixel(box.y, most.y) : 0};
  double square = std::max(spanning.x, spanning.y);
  // A single point has no scale of its own, and gets pixels of a metre.
  if (square == 0)
    square = std::max({crs ? 1 / metres_per_unit(*crs) : 1, spanning_pixel(box.x, 2e3),
                       spanning_pixel(box.y, 2e3), 0x1p-40 * std::hypot(box.x.min, box.y.min)});
  if (size && most.x > 0 && most.y > 0 && !options.needs_square_pixels) {
    return centred_on(box,
                      {spanning.x > 0 ? spanning.x : square, spanning.y > 0 ? spanning.y : square},
                      most, std::move(crs));
  }
  const auto count = [&](const Range& range, double limit) {
    const double needed = std::ceil(range.size() / square) + 1;
    return limit == 0 ? needed : size ? limit : std::min(needed, limit);
  };
  return centred_on(box, {square, square}, {count(box.x, most.x), count(box.y, most.y)},
                    std::move(crs));
}

// Tests each edge with the very arithmetic that places a vertex.
Georeference covering_data(const Box& data, Point pixel, bool align, const Crs& crs) {
  const Box box =
      align ? aligned(data, pixel) : Box{data.x.padded(pixel.x / 2), data.y.padded(pixel.y / 2)};
  Point corner = {box.x.min, box.y.max};
  const auto pixel_of = [&](Point point) {
    return make_grid(corner, pixel, 1, 1, nullptr).to_pixel()(point);
  };
  const Point first = pixel_of({data.x.min, data.y.max});
  corner = {corner.x - (first.x < 0 ? pixel.x : 0), corner.y + (first.y < 0 ? pixel.y : 0)};
  const Point last = pixel_of({data.x.max, data.y.min});
  return make_grid(corner, pixel, std::floor(last.x) + 1, std::floor(last.y) + 1, crs);
}

Box with_margin(Box box, const GridRequest& options, const Crs& crs) {
  if (options.margin_pixels > 0) {
    const Georeference plain = fitted_to_data(box, options, crs);
    // A grid of a given size has larger pixels once it holds the margin too.
    const auto fitted = [&](double pixel, int count) {
      return std::abs(pixel) / std::max(1 - 2 * options.margin_pixels / count, 0.25);
    };
    const Point pixel = options.resolution.value_or(
        Point{fitted(plain.from_pixel.xx, plain.width), fitted(plain.from_pixel.yy, plain.height)});
    const Box wide = {box.x.padded(options.margin_pixels * pixel.x),
                      box.y.padded(options.margin_pixels * pixel.y)};
    // Other programs cannot reproject what lies beyond a pole.
    const bool passes_a_pole =
        crs && x_is_longitude(*crs) && std::max(-wide.y.min, wide.y.max) > full_turn(*crs) / 4;
    return passes_a_pole ? box : wide;
  }
  const double margin = options.margin_metres / (crs ? metres_per_unit(*crs) : 1);
  if (margin == 0 || !crs || !x_is_longitude(*crs)) return box.padded(margin);
  constexpr double kFlattening = 1.01;  // A degree of latitude is shorter at the equator.
  const double quarter = full_turn(*crs) / 4;
  box.y = {std::max(box.y.min - margin * kFlattening, -quarter),
           std::min(box.y.max + margin * kFlattening, quarter)};
  const double cosine = std::cos(std::max(-box.y.min, box.y.max) / quarter * std::numbers::pi / 2);
  box.x = box.x.padded(
      std::min(margin / std::abs(cosine), std::max(2 * quarter - box.x.size() / 2, 0.0)));
  return box;
}

}  // namespace

Georeference compatible_grid(const GridRequest& options, const std::vector<SourceLayer>& layers,
                             Crs crs) {
  Box data;
  for (const SourceLayer& layer : layers) data.add(layer.declared_extent.value_or(Box()));
  if (data.empty() && !options.extent) fail_without_extent(options);
  Box box = options.extent.value_or(data);
  warn_of_degrees(options, crs, box);
  if (const auto& pixel = options.resolution; pixel && !options.extent && !options.align_pixels) {
    box = {box.x.padded(pixel->x / 2), box.y.padded(pixel->y / 2)};
  }
  Georeference grid =
      options.resolution
          ? grid_of_resolution(box, *options.resolution, options.align_pixels, std::move(crs))
          : grid_of_size(box, completed_size(options.size.value(), data.empty() ? box : data),
                         std::move(crs));
  const Point last = grid.to_pixel()({data.x.max, data.y.min});
  if (!options.extent && !options.uses_far_edges &&
      (last.x >= grid.width || last.y >= grid.height)) {
    warn(
        "Vertices on the right or bottom edge of the extent fall outside gdal_rasterize's grid, "
        "and are lost. "
        "To keep them, give a wider -te, or use -tr without -tap");
  }
  return grid;
}

Georeference own_grid(const GridRequest& options, const std::vector<SourceLayer>& layers,
                      std::span<const source::PlacedLayer> placed, Crs crs, const Notify& notify) {
  const Box box = options.extent ? given_extent(options, crs)
                                 : data_extent(options, layers, placed, crs, notify);
  warn_of_degrees(options, crs, box);
  if (!options.extent) {
    const Box wide = with_margin(box, options, crs);
    return options.resolution ? covering_data(wide, *options.resolution, options.align_pixels, crs)
                              : fitted_to_data(wide, options, std::move(crs));
  }
  if (options.resolution)
    return grid_of_resolution(box, *options.resolution, options.align_pixels, std::move(crs));
  return options.size ? grid_of_size(box, completed_size(*options.size, box), std::move(crs))
                      : fitted_to_extent(box, std::move(crs));
}

}  // namespace spt
