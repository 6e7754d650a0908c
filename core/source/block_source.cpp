#include "core/source/block_source.h"

#include "core/common/parallel.h"

namespace spt::source {

void BlockSource::for_each_block(
    unsigned threads, const std::function<void(format::LazyBlock&, unsigned)>& visit) const {
  parallel_for(layer().pages.size(), threads, [&](std::size_t page, unsigned thread) {
    for (const format::BlockEntry& entry : read_page(page)) {
      format::LazyBlock block = open(entry);
      visit(block, thread);
    }
  });
}

void Spool::begin_layer(format::Schema schema) {
  writer_.emplace(scratch_, cat(layers_++, ".spt"), format::WriteMode::replace)
      .add_layer(std::move(schema));
}

BlockSource Spool::end_layer() {
  writer_->commit();
  BlockSource layer(writer_->reader(format::Verify::blocks), 0);
  writer_.reset();
  return layer;
}

}  // namespace spt::source
