#include "core/source/block_index.h"

#include <numeric>
#include <utility>

#include "core/common/parallel.h"

namespace spt::source {
namespace {

// The ranks that some blocks of a layer may use. Cutting adds points: a few for each segment, and
// hundreds along each tear.
std::uint64_t ranks_for(const PlacedLayer& layer, std::uint64_t blocks, std::uint64_t points) {
  constexpr std::uint64_t kRanksPerCutPoint = 4;
  constexpr std::uint64_t kSpareRanksPerBlock = 1 << 24;
  if (!layer.tears || layer.tears->only_counts) return points;
  return points * kRanksPerCutPoint + blocks * kSpareRanksPerBlock;
}

}  // namespace

IndexedBlock BlockIndex::locate(const Box& box, std::size_t layer, Placer& placer) const {
  // With no finite point there is nothing to draw, but there are failures to count.
  if (box.empty()) return {nullptr, layer, 0, Box::everything()};
  const auto [map, near_tear] = placer.reach_of(box);
  if (map.empty()) return {nullptr, layer, 0, {}};
  const Box pixels = bounds_of(map.padded(layers_[layer].slack), to_pixel_);
  return {nullptr, layer, 0, pixels.padded(reach_), near_tear};
}

// Calls visit(page, its layer, a placer of that) on all threads.
void BlockIndex::for_each_page(const std::vector<IndexedPage*>& pages, const auto& visit) {
  std::vector<std::optional<Placer>> placers(threads_);
  std::vector<std::size_t> placed(threads_, SIZE_MAX);
  parallel_for(pages.size(), threads_, [&](std::size_t i, unsigned thread) {
    const std::size_t layer = pages[i]->whole.layer;
    if (std::exchange(placed[thread], layer) != layer) placers[thread].emplace(layers_[layer]);
    visit(*pages[i], layers_[layer], *placers[thread]);
  });
}

BlockIndex::BlockIndex(std::span<const PlacedLayer> layers, const Affine& to_pixel, int reach,
                       unsigned threads)
    : layers_(layers), to_pixel_(to_pixel), reach_(reach), threads_(threads) {
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const format::Layer& stored = layers[layer].blocks.layer();
    for (std::size_t page = 0; page < stored.pages.size(); ++page)
      pages_.push_back({{nullptr, layer, rank_limit_, {}}, page});
    rank_limit_ += ranks_for(layers[layer], stored.counts().blocks, stored.counts().points);
  }
  std::vector<IndexedPage*> all(pages_.size());
  std::iota(all.begin(), all.end(), pages_.data());
  for_each_page(all, [&](IndexedPage& page, const PlacedLayer& layer, Placer& placer) {
    const Box& box = layer.blocks.layer().pages[page.number].box;
    page.whole.pixels = locate(box, page.whole.layer, placer).pixels;
  });
}

void BlockIndex::focus(const Window& window) {
  window_ = window.box();
  std::vector<IndexedPage*> unread;
  for (IndexedPage& page : pages_) {
    if (page.blocks.empty() && window_.meets(page.whole.pixels)) unread.push_back(&page);
  }
  for_each_page(unread, [&](IndexedPage& page, const PlacedLayer& layer, Placer& placer) {
    page.entries = layer.blocks.read_page(page.number);
    std::vector<IndexedBlock> blocks;
    for (const format::BlockEntry& entry : page.entries) {
      IndexedBlock& block = blocks.emplace_back(locate(entry.box, page.whole.layer, placer));
      block.entry = &entry;
      block.first_rank = page.whole.first_rank + ranks_for(layer, entry.index, entry.first_point);
      block.ranks = ranks_for(layer, 1, entry.point_count);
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
