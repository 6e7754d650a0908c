#include "core/source/block_index.h"

#include "core/common/parallel.h"

namespace spt::burn {
namespace {

constexpr int kSamplesPerSide = 5;

Box box_of(const Window& window) {
  return {{static_cast<double>(window.left), static_cast<double>(window.right)},
          {static_cast<double>(window.top), static_cast<double>(window.bottom)}};
}

struct Reach {
  Box pixels;
  bool at_seam;
  bool torn = false;
};

// Segments are straight on the map, so the box of the projected vertices holds them too.
Reach reach_of(const Box& source, const LayerJob& job, const Transformer& transform) {
  // With no finite point there is nothing to draw, but there are failures to count.
  if (source.empty()) return {Box::everything(), false};
  const std::optional<Box> map = transformed_box(source, transform, kSamplesPerSide);
  const bool at_seam =
      job.seam && (job.seam->after_transform ? !map || job.seam->span.may_be_left_by(*map)
                                             : job.seam->span.may_be_left_by(source));
  if (!map || (at_seam && job.seam->wrap)) return {Box::everything(), at_seam, !map};
  Box pixels;
  for (const double x : {map->x.min - job.foreign_slack, map->x.max + job.foreign_slack}) {
    for (const double y : {map->y.min - job.foreign_slack, map->y.max + job.foreign_slack}) {
      const Point corner = job.drawing.grid.to_pixel({x, y});
      if (!is_finite(corner)) return {Box::everything(), at_seam};
      pixels.add(corner);
    }
  }
  return {{pixels.x.padded(1), pixels.y.padded(1)}, at_seam};
}

}  // namespace

BlockIndex::BlockIndex(std::span<const LayerJob> jobs, const Window& window, unsigned threads) {
  const Box wanted = box_of(window);
  for (std::size_t number = 0; number < jobs.size(); ++number) {
    const LayerJob& job = jobs[number];
    const std::vector<format::PageEntry>& entries = job.stored().pages;
    const std::uint64_t spread = job.seam && job.seam->wrap ? kWrappedRanks : 1;
    const std::size_t first_page = pages_.size();
    pages_.resize(first_page + entries.size());
    std::vector<std::vector<IndexedBlock>> found(entries.size());
    std::vector<Transformer> transformers(threads);
    parallel_for(entries.size(), threads, [&](std::size_t page, unsigned thread) {
      Transformer& transform = transformers[thread];
      if (!transform) transform = job.make_transformer();
      if (!wanted.meets(reach_of(entries[page].box, job, transform).pixels)) return;
      pages_[first_page + page] = job.reader->read_page(job.layer, page);
      for (const format::BlockEntry& entry : pages_[first_page + page]) {
        const Reach reach = reach_of(entry.box, job, transform);
        if (entry.point_count == 0 || !wanted.meets(reach.pixels)) continue;
        found[page].push_back({&entry, number, rank_limit_ + entry.first_point * spread,
                               reach.pixels, reach.torn, reach.at_seam});
      }
    });
    for (const std::vector<IndexedBlock>& page : found) {
      Box pixels;
      for (const IndexedBlock& block : page) {
        pixels.add(block.pixels);
        point_count_ += block.entry->point_count;
      }
      blocks_.insert(blocks_.end(), page.begin(), page.end());
      groups_.emplace_back(blocks_.size(), pixels);
    }
    rank_limit_ += job.stored().counts().points * spread;
  }
}

double BlockIndex::readings_per_point(const Window& window, double side) const {
  const Box wanted = box_of(window);
  const auto squares = [&](const Range& reached, const Range& all) {
    const double inside = std::min(reached.max, all.max) - std::max(reached.min, all.min);
    return std::min(1 + std::max(inside, 0.0) / side, std::ceil(all.size() / side));
  };
  double readings = 0;
  for (const IndexedBlock& block : blocks_) {
    readings += static_cast<double>(block.entry->point_count) * squares(block.pixels.x, wanted.x) *
                squares(block.pixels.y, wanted.y);
  }
  return readings / static_cast<double>(std::max<std::uint64_t>(point_count_, 1));
}

std::vector<Section> BlockIndex::sections(const Window& tile, std::size_t section_bytes) const {
  const Box wanted = box_of(tile);
  const auto chunk = [&](std::size_t block) -> const format::ChunkInfo& {
    return blocks_[block].entry->chunk(format::Role::points);
  };
  const auto continues = [&](const Section& section, std::size_t block) {
    return blocks_[block].job == blocks_[section.back()].job &&
           chunk(block).offset >=
               chunk(section.back()).offset + chunk(section.back()).padded_size() &&
           chunk(block).offset + chunk(block).size <= chunk(section.front()).offset + section_bytes;
  };
  std::vector<Section> sections;
  std::size_t block = 0;
  for (const auto& [end, pixels] : groups_) {
    for (block = wanted.meets(pixels) ? block : end; block < end; ++block) {
      if (!wanted.meets(blocks_[block].pixels)) continue;
      if (sections.empty() || !continues(sections.back(), block)) sections.emplace_back();
      sections.back().push_back(block);
    }
  }
  return sections;
}

}  // namespace spt::burn
