#include "core/burn/block_feeder.h"

#include "core/common/stopwatch.h"

namespace spt::burn {

double BlockFeeder::for_each_block(const source::Section& section, Lane& lane, const Visit& visit) {
  const Stopwatch watch;
  const source::IndexedBlock& first = index_.blocks()[section.front()];
  const format::Reader& chunks = layers_[first.layer].blocks.chunks();
  std::unique_ptr<BlockPreparer>& preparer = preparers_[first.layer];
  if (!preparer)
    preparer =
        std::make_unique<BlockPreparer>(layers_[first.layer], drawing_, index_.view(), tuning_);
  if (latest_ != nullptr && latest_ != preparer.get()) latest_->rest();
  latest_ = preparer.get();

  format::FileRange mapped;
  double other_seconds = 0;
  const format::ChunkInfo* chunk = nullptr;
  const PointBytes bytes = [&]() -> const std::uint8_t* {
    if (tuning_.map_sections) {
      if (mapped.bytes.empty())
        mapped = chunks.map_points(*first.entry, *index_.blocks()[section.back()].entry);
      return &mapped.bytes[chunk->offset - first.entry->chunk(format::Role::points).offset];
    }
    const Stopwatch waiting;
    std::uint8_t* room = lane.room_for_points(chunk->padded_size());
    other_seconds += waiting.seconds();
    chunks.members().file(format::Member::pnt).read(chunk->offset, {room, chunk->padded_size()});
    return room;
  };
  for (const std::size_t number : section) {
    chunk = &index_.blocks()[number].entry->chunk(format::Role::points);
    const double drawing_seconds = visit(number, *preparer, bytes);
    other_seconds += drawing_seconds;
  }
  return watch.seconds() - other_seconds;
}

}  // namespace spt::burn
