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

Spool::Spool(const std::shared_ptr<format::ScratchStorage>& scratch, format::Schema schema)
    : writer_(scratch->apart(), "spool.spt", format::WriteMode::replace) {
  writer_.add_layer(std::move(schema));
}

BlockSource Spool::finish() {
  writer_.commit();
  return {writer_.reader(format::Verify::blocks), 0};
}

}  // namespace spt::source
