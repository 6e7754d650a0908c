#include "driver/layer_survey.h"

#include "driver/block_builder.h"

namespace spt::driver {
namespace {

bool any_block(BlockFinder& blocks, const std::function<bool(format::LazyBlock&)>& test) {
  for (std::uint64_t position = 0;;) {
    const Located next = blocks.at_or_after(position, std::nullopt);
    if (!next.block) return false;
    if (test(*next.block)) return true;
    position += next.block->entry().feature_count;
  }
}

}  // namespace

bool has_only_utf8(BlockFinder& blocks) {
  return blocks.layer().schema.text_is_utf8 || !any_block(blocks, [&](format::LazyBlock& block) {
           return std::ranges::any_of(block.column_table(), [&](const auto& stored) {
             const format::FieldType type = stored.second.type;
             return stored.first < blocks.layer().schema.fields.size() &&
                    (type == format::FieldType::text || type == format::FieldType::text_list) &&
                    !is_utf8(block.column(stored.first));
           });
         });
}

bool has_nulls(BlockFinder& blocks, std::optional<std::size_t> field) {
  return any_block(blocks, [&](format::LazyBlock& block) {
    return field ? format::has_gaps(block.column_table(), *field)
                 : block.entry().has_null_geometry();
  });
}

}  // namespace spt::driver
