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

Box BlockIndex::pixels_of(const Box& map, std::size_t layer) const {
  if (map.empty()) return {};
  return bounds_of(map.padded(layers_[layer].slack), to_pixel_).padded(reach_);
}

// Calls visit(page, a placer of its layer), with a thread for each page that is not yet known.
void BlockIndex::for_each_page(const std::vector<IndexedPage*>& pages, const auto& is_known,
                               const auto& visit) {
  const auto unknown =
      static_cast<std::size_t>(std::ranges::count_if(pages, std::not_fn(is_known)));
  const unsigned threads = std::clamp<std::size_t>(unknown, 1, threads_);
  std::vector<std::optional<Placer>> placers(threads);
  std::vector<std::size_t> placed(threads, SIZE_MAX);
  parallel_for(pages.size(), threads, [&](std::size_t i, unsigned thread) {
    const std::size_t layer = pages[i]->layer;
    if (std::exchange(placed[thread], layer) != layer) placers[thread].emplace(layers_[layer]);
    visit(*pages[i], *placers[thread]);
  });
}

BlockIndex::BlockIndex(std::span<const PlacedLayer> layers, const Affine& to_pixel, int reach,
                       unsigned threads)
    : layers_(layers), to_pixel_(to_pixel), reach_(reach), threads_(threads) {
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const PlacedLayer& placed = layers[layer];
    boxes_.push_back(placed.boxes ? placed.boxes : std::make_shared<MapBoxes>(placed.blocks));
    const format::Layer& stored = placed.blocks.layer();
    for (std::size_t page = 0; page < stored.pages.size(); ++page)
      pages_.push_back({layer, page, rank_limit_});
    rank_limit_ += ranks_for(placed, stored.counts().blocks, stored.counts().points);
  }
  std::vector<IndexedPage*> all(pages_.size());
  std::iota(all.begin(), all.end(), pages_.data());
  for_each_page(
      all, [&](const IndexedPage* page) { return boxes_[page->layer]->has_box(page->number); },
      [&](IndexedPage& page, Placer& placer) {
        page.pixels = pixels_of(boxes_[page.layer]->box(page.number, placer), page.layer);
      });
}

void BlockIndex::focus(const Window& window) {
  window_ = window.box();
  std::vector<IndexedPage*> unread;
  for (IndexedPage& page : pages_) {
    if (page.blocks.empty() && window_.meets(page.pixels)) unread.push_back(&page);
  }
  for_each_page(
      unread,
      [&](const IndexedPage* page) { return boxes_[page->layer]->has_blocks(page->number); },
      [&](IndexedPage& page, Placer& placer) {
        page.blocks = boxes_[page.layer]->blocks(page.number, placer);
      });
  blocks_.clear();
  point_count_ = 0;
  for (IndexedPage& page : pages_) {
    const PlacedLayer& layer = layers_[page.layer];
    for (std::size_t i = 0; window_.meets(page.pixels) && i < page.blocks.size(); ++i) {
      const auto& [entry, reach] = page.blocks[i];
      const Box pixels = pixels_of(reach.map, page.layer);
      if (entry.point_count == 0 || !window_.meets(pixels)) continue;
      blocks_.push_back({&entry, page.layer,
                         page.first_rank + ranks_for(layer, entry.index, entry.first_point), pixels,
                         reach.near_tear, ranks_for(layer, 1, entry.point_count)});
      point_count_ += entry.point_count;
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
    if (!wanted.meets(page.pixels)) block = page.end_in_focus;
    for (; block < page.end_in_focus; ++block) {
      if (!wanted.meets(blocks_[block].pixels)) continue;
      if (sections.empty() || !continues(sections.back(), block)) sections.emplace_back();
      sections.back().push_back(block);
    }
  }
  return sections;
}

}  // namespace spt::source
