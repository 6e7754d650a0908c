#include "lib/serve/picking.h"

namespace spt {
namespace {

constexpr int kNearPixels = 6;

struct Picked {
  double pixels;
  const source::IndexedBlock* block;
  std::size_t row;
};

// From the origin. Inside a polygon that is nearly the limit, so that lines and points come first.
double distance_of(const format::Geometries& g, std::size_t feature, const Affine& to_pixel) {
  double least = kInfinity;
  bool is_inside = false;
  for (auto part = g.part_starts[feature]; part < g.part_starts[feature + 1]; ++part) {
    const bool is_ring = g.part_kinds[part] >= format::PartKind::outer_ring;
    for (std::uint32_t first = g.point_starts[part], end = g.point_starts[part + 1], i = first;
         i < end; ++i) {
      const Point a = to_pixel(g.points[i > first ? i - 1 : is_ring ? end - 1 : i]);
      const Point b = to_pixel(g.points[i]);
      const Point run = {b.x - a.x, b.y - a.y};
      const double square = run.x * run.x + run.y * run.y;
      const double t = square > 0 ? std::clamp(-(a.x * run.x + a.y * run.y) / square, 0.0, 1.0) : 0;
      least = std::min(least, burn::length_of({0, 0}, {a.x + t * run.x, a.y + t * run.y}));
      is_inside ^= is_ring && (a.y > 0) != (b.y > 0) && a.x - a.y * run.x / run.y > 0;
    }
    if (is_ring) least = std::max(least, kNearPixels - 0.1);
  }
  return is_inside ? kNearPixels - 0.2 : least;
}

CPLJSONObject described(const source::PlacedLayer& layer, const Picked& picked) {
  constexpr std::size_t kLongestText = 2000;
  const format::Schema& schema = layer.blocks.layer().schema;
  format::LazyBlock block = layer.blocks.open(*picked.block->entry);
  CPLJSONArray attributes;
  for (std::size_t field = 0; field < schema.fields.size(); ++field) {
    const format::Column& column = block.column(field);
    CPLJSONArray pair;
    pair.Add(as_utf8(schema.fields[field].name));
    if (column.is_set(picked.row)) {
      std::string text = format::value_as_text(column, picked.row);
      std::size_t end = std::min(text.size(), kLongestText);
      while (end < text.size() && (text[end] & 0xC0) == 0x80) ++end;
      pair.Add(as_utf8(text.substr(0, end)) + (end < text.size() ? "…" : ""));
    }
    attributes.Add(pair);
  }
  CPLJSONObject json;
  json.Add("layer", as_utf8(schema.name));
  json.Add("attributes", attributes);
  return json;
}

}  // namespace

std::string as_utf8(const std::string& text) {
  if (CPLIsUTF8(text.c_str(), -1) != 0) return text;
  return std::unique_ptr<char, decltype(&VSIFree)>(CPLForceToASCII(text.c_str(), -1, '?'), VSIFree)
      .get();
}

CPLJSONArray features_at(const Scene& scene, Point place, double pixel_size,
                         const Progress& progress) {
  constexpr std::size_t kMostBlocks = 64;
  constexpr std::size_t kMostFeatures = 5;
  const Affine to_pixel = {-place.x / pixel_size, 1 / pixel_size, 0, -place.y / pixel_size, 0,
                           1 / pixel_size};
  source::BlockIndex index(scene.shown_layers(), to_pixel, kNearPixels, 1);
  index.focus({0, 0, 1, 1});
  std::vector<const source::IndexedBlock*> blocks;
  for (const source::IndexedBlock& block : index.blocks()) blocks.push_back(&block);
  std::ranges::stable_sort(blocks, {}, [](const auto* block) {
    return std::hypot(block->pixels.x.centre(), block->pixels.y.centre());
  });
  blocks.resize(std::min(blocks.size(), kMostBlocks));

  std::vector<Picked> picked;
  for (const source::IndexedBlock* block : blocks) {
    progress(0);
    const source::PlacedLayer& layer = scene.shown_layers()[block->layer];
    source::Selection selection;
    layer.make_selector()(*block->entry, selection);
    format::Geometries geometries = layer.blocks.open(*block->entry).geometries();
    source::Placer(layer).place(geometries, block->near_tear);
    for (std::size_t row = 0; row < geometries.size(); ++row) {
      const double pixels =
          selection.skips(row) ? kInfinity : distance_of(geometries, row, to_pixel);
      if (pixels <= kNearPixels) picked.push_back({pixels, block, row});
    }
  }
  std::ranges::stable_sort(picked, {}, &Picked::pixels);
  picked.resize(std::min(picked.size(), kMostFeatures));
  CPLJSONArray features;
  for (const Picked& each : picked)
    features.Add(described(scene.shown_layers()[each.block->layer], each));
  return features;
}

}  // namespace spt
