#include "driver/block_finder.h"

#include <algorithm>

namespace spt::driver {
namespace {

constexpr std::size_t kRecentBlocks = 16;
constexpr std::uint64_t kMaxIndexedIds = std::uint64_t{1} << 24;  // 256 MiB of index.

}  // namespace

const format::Page& BlockFinder::page(std::size_t index) {
  if (index != page_index_) {
    page_ = reader_->read_page(layer_, index);
    page_index_ = index;
  }
  return page_;
}

std::shared_ptr<format::LazyBlock> BlockFinder::open(const format::BlockEntry& entry) {
  for (const auto& block : recent_) {
    if (block->entry().index == entry.index) return block;
  }
  if (recent_.size() == kRecentBlocks) recent_.pop_back();
  return recent_.emplace_front(std::make_shared<format::LazyBlock>(reader_, entry));
}

Located BlockFinder::at_or_after(std::uint64_t position, const std::optional<Box>& area) {
  const std::vector<format::PageEntry>& pages = layer().pages;
  const auto first = std::ranges::partition_point(pages, [&](const format::PageEntry& entry) {
    return entry.before.features + entry.counts.features <= position;
  });
  for (auto index = static_cast<std::size_t>(first - pages.begin()); index < pages.size();
       ++index) {
    if (area && !area->meets(pages[index].box)) continue;
    for (const format::BlockEntry& entry : page(index)) {
      if (entry.first_feature + entry.feature_count <= position) continue;
      if (area && !area->meets(entry.box)) continue;
      // A scan lets go of the block behind it, so the next one reuses memory that is in the cache.
      const bool scanning = !area && position == entry.first_feature;
      if (scanning && !recent_.empty() && recent_.front()->entry().index + 1 == entry.index) {
        recent_.pop_front();
      }
      return {open(entry),
              static_cast<std::uint32_t>(position - std::min(position, entry.first_feature))};
    }
  }
  return {};
}

void BlockFinder::for_all_ids(const std::function<void(const std::vector<std::int64_t>&)>& visit) {
  for (std::size_t index = 0; index < layer().pages.size(); ++index) {
    for (const format::BlockEntry& entry : page(index)) visit(reader_->read_ids(entry));
  }
}

void BlockFinder::build_id_index() {
  std::vector<std::pair<std::int64_t, std::uint64_t>> index;
  for_all_ids([&](const std::vector<std::int64_t>& ids) {
    for (const std::int64_t id : ids) index.emplace_back(id, index.size());
  });
  std::sort(index.begin(), index.end());
  id_index_ = std::move(index);
}

Located BlockFinder::with_id(std::int64_t id) {
  const std::uint64_t count = layer().counts().features;
  if (id_index_.empty() && count <= kMaxIndexedIds && ids_scanned_ > 8 * count) build_id_index();
  if (!id_index_.empty()) {
    const auto found = std::ranges::lower_bound(id_index_, std::pair(id, std::uint64_t{0}));
    if (found == id_index_.end() || found->first != id) return {};
    return at_or_after(found->second, std::nullopt);
  }
  for (std::size_t index = 0; index < layer().pages.size(); ++index) {
    if (id < layer().pages[index].min_id || id > layer().pages[index].max_id) continue;
    for (const format::BlockEntry& entry : page(index)) {
      const format::ChunkInfo& chunk = entry.chunk(format::Role::ids);
      if (id < chunk.minimum || id > chunk.maximum) continue;
      std::uint64_t row =
          static_cast<std::uint64_t>(id) - static_cast<std::uint64_t>(chunk.minimum);
      if (chunk.codec != format::Codec::sequence) {
        const std::vector<std::int64_t> ids = reader_->read_ids(entry);
        ids_scanned_ += ids.size();
        row = static_cast<std::uint64_t>(std::ranges::find(ids, id) - ids.begin());
      }
      if (row < entry.feature_count) return {open(entry), static_cast<std::uint32_t>(row)};
    }
  }
  return {};
}

}  // namespace spt::driver
