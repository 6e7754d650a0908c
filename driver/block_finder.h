// Finds a layer's blocks by position, by place or by feature id.
#pragma once

#include <deque>
#include <functional>

#include "core/format/lazy_block.h"

namespace spt::driver {

/// One feature of a block.
struct Located {
  std::shared_ptr<format::LazyBlock> block;  ///< Null if there is no such feature.
  std::uint32_t row = 0;
};

class BlockFinder {
 public:
  BlockFinder(std::shared_ptr<const format::Reader> reader, std::size_t layer)
      : reader_(std::move(reader)), layer_(layer) {}

  const format::Layer& layer() const { return reader_->root().layers[layer_]; }

  /// The first feature at or after `position` whose block meets `area`, if an area is given.
  Located at_or_after(std::uint64_t position, const std::optional<Box>& area);
  Located with_id(std::int64_t id);

  /// Calls `visit` with the ids of each block in turn.
  void for_all_ids(const std::function<void(const std::vector<std::int64_t>&)>& visit);

 private:
  const format::Page& page(std::size_t index);
  std::shared_ptr<format::LazyBlock> open(const format::BlockEntry& entry);
  void build_id_index();

  std::shared_ptr<const format::Reader> reader_;
  std::size_t layer_;
  std::size_t page_index_ = SIZE_MAX;
  format::Page page_;
  std::deque<std::shared_ptr<format::LazyBlock>> recent_;  ///< Newest first.
  /// Id and position, sorted. Built only once lookups have shown that the ids are scattered.
  std::vector<std::pair<std::int64_t, std::uint64_t>> id_index_;
  std::uint64_t ids_scanned_ = 0;
};

}  // namespace spt::driver
