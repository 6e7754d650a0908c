#include "core/source/map_boxes.h"

namespace spt::source {
namespace {

// With no finite point there is nothing to draw, but there are failures to count.
Placer::Reach reach_of_stored(const Box& box, Placer& placer) {
  return box.empty() ? Placer::Reach{Box::everything()} : placer.reach_of(box);
}

}  // namespace

Box MapBoxes::box(std::size_t page, Placer& placer) {
  Page& known = pages_[page];
  const std::lock_guard lock(known.mutex);
  if (!known.has_box) known.box = reach_of_stored(source_.layer().pages[page].box, placer).map;
  known.has_box = true;
  return known.box;
}

std::span<const MapBoxes::Block> MapBoxes::blocks(std::size_t page, Placer& placer) {
  Page& known = pages_[page];
  const std::lock_guard lock(known.mutex);
  if (known.has_blocks) return known.blocks;
  std::vector<Block> blocks;
  for (const format::BlockEntry& entry : source_.read_page(page))
    blocks.push_back({entry, reach_of_stored(entry.box, placer)});
  known.blocks = std::move(blocks);
  known.has_blocks = true;
  return known.blocks;
}

}  // namespace spt::source
