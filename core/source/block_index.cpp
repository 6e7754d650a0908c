#include "core/source/block_index.h"

#include <numeric>

#include "core/common/parallel.h"

namespace spt::source {
namespace {

// Cutting at the antimeridian adds points, so a wrapped layer's ranks are spread this much wider.
std::uint64_t ranks_per_point(const PlacedLayer& layer) {
  constexpr std::uint64_t kWrappedRanks = 32;
  return layer.dateline && layer.dateline->wrap ? kWrappedRanks : 1;
}

}  // namespace

// Segments are straight on the map, so the box of the projected vertices holds them too.
IndexedBlock BlockIndex::locate(const Box& box, std::size_t layer,
                                const project::Transformer& to_map) const {
  constexpr int kSamplesPerSide = 5;
  IndexedBlock out = {nullptr, layer, 0, Box::everything()};
  // With no finite point there is nothing to draw, but there are failures to count.
  if (box.empty()) return out;
  const std::optional<Dateline>& dateline = layers_[layer].dateline;
  const std::optional<Box> map = project::transformed_box(box, to_map, kSamplesPerSide);
  out.torn = !map;
  out.at_dateline =
      dateline && (dateline->after_transform ? !map || dateline->span.may_be_left_by(*map)
                                             : dateline->span.may_be_left_by(box));
  if (out.torn || (out.at_dateline && dateline->wrap)) return out;
  const Box loose = map->padded(layers_[layer].slack);
  Box pixels;
  for (const double x : {loose.x.min, loose.x.max}) {
    for (const double y : {loose.y.min, loose.y.max}) {
      if (!is_finite(to_pixel_({x, y}))) return out;
      pixels.add(to_pixel_({x, y}));
    }
  }
  out.pixels = pixels.padded(reach_);
  return out;
}

// Calls visit(page, a transformer of its layer) on all threads.
void BlockIndex::for_each_page(const std::vector<IndexedPage*>& pages, const auto& visit) {
  std::vector<std::pair<std::size_t, project::Transformer>> held(threads_, {SIZE_MAX, nullptr});
  parallel_for(pages.size(), threads_, [&](std::size_t i, unsigned thread) {
    const std::size_t layer = pages[i]->whole.layer;
    if (held[thread].first != layer)
      held[thread] = {layer, layers_[layer].to_map.make_transformer()};
    visit(*pages[i], layers_[layer], held[thread].second);
  });
}

BlockIndex::BlockIndex(std::span<const PlacedLayer> layers, const Affine& to_pixel, int reach,
                       unsigned threads)
    : layers_(layers), to_pixel_(to_pixel), reach_(reach), threads_(threads) {
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const format::Layer& stored = layers[layer].blocks.layer();
    for (std::size_t page = 0; page < stored.pages.size(); ++page)
      pages_.push_back({{nullptr, layer, rank_limit_, {}}, page});
    rank_limit_ += stored.counts().points * ranks_per_point(layers[layer]);
  }
  std::vector<IndexedPage*> all(pages_.size());
  std::iota(all.begin(), all.end(), pages_.data());
  for_each_page(all, [&](IndexedPage& page, const PlacedLayer& layer, const auto& to_map) {
    const Box& box = layer.blocks.layer().pages[page.number].box;
    page.whole.pixels = locate(box, page.whole.layer, to_map).pixels;
  });
}

void BlockIndex::focus(const Window& window) {
  window_ = window.box();
  std::vector<IndexedPage*> unread;
  for (IndexedPage& page : pages_) {
    if (page.blocks.empty() && window_.meets(page.whole.pixels)) unread.push_back(&page);
  }
  for_each_page(unread, [&](IndexedPage& page, const PlacedLayer& layer, const auto& to_map) {
    page.entries = layer.blocks.read_page(page.number);
    std::vector<IndexedBlock> blocks;
    for (const format::BlockEntry& entry : page.entries) {
      IndexedBlock& block = blocks.emplace_back(locate(entry.box, page.whole.layer, to_map));
      block.entry = &entry;
      block.first_rank = page.whole.first_rank + entry.first_point * ranks_per_point(layer);
    }
    page.blocks = std::move(blocks);
  });
  blocks_.clear();
  point_count_ = 0;
  for (IndexedPage& page : pages_) {
    for (std::size_t i = 0; window_.meets(page.whole.pixels) && i < page.blocks.size(); ++i) {
      const IndexedBlock& block = page.blocks[i];
      if (block.entry->point_count == 0 || !window_.meets(block.pixels)) continue;
      blocks_.push_back(block);
      point_count_ += block.entry->point_count;
    }
    page.end_in_focus = blocks_.size();
  }
}

double BlockIndex::readings_per_point(double side) const {
  const auto squares = [&](const Range& reached, const Range& all) {
    const double inside = std::min(reached.max, all.max) - std::max(reached.min, all.min);
    return std::min(1 + std::max(inside, 0.0) / side, std::ceil(all.size() / side));
  };
  double readings = 0;
  for (const IndexedBlock& block : blocks_) {
    readings += block.entry->point_count * squares(block.pixels.x, window_.x) *
                squares(block.pixels.y, window_.y);
  }
  return readings / static_cast<double>(std::max<std::uint64_t>(point_count_, 1));
}

std::vector<Section> BlockIndex::sections(const Window& tile, std::size_t section_bytes) const {
  const Box wanted = tile.box();
  const auto chunk = [&](std::size_t block) -> const format::ChunkInfo& {
    return blocks_[block].entry->chunk(format::Role::points);
  };
  const auto continues = [&](const Section& section, std::size_t block) {
    return blocks_[block].layer == blocks_[section.back()].layer &&
           chunk(block).offset >=
               chunk(section.back()).offset + chunk(section.back()).padded_size() &&
           chunk(block).offset + chunk(block).size <= chunk(section.front()).offset + section_bytes;
  };
  std::vector<Section> sections;
  std::size_t block = 0;
  for (const IndexedPage& page : pages_) {
    if (!wanted.meets(page.whole.pixels)) block = page.end_in_focus;
    for (; block < page.end_in_focus; ++block) {
      if (!wanted.meets(blocks_[block].pixels)) continue;
      if (sections.empty() || !continues(sections.back(), block)) sections.emplace_back();
      sections.back().push_back(block);
    }
  }
  return sections;
}

}  // namespace spt::source
