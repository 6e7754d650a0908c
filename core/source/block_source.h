// Where every job gets its features: the blocks of one layer, from a user's triple or from a spool.
// A spool writes the same chunks to storage that starts in memory, so the two cannot differ in what
// they give.
#pragma once

#include <functional>

#include "core/format/lazy_block.h"
#include "core/format/writer.h"

namespace spt::source {

/// Cheap to copy, and any number of threads may read at once.
class BlockSource {
 public:
  BlockSource() = default;
  BlockSource(std::shared_ptr<const format::Reader> reader, std::size_t layer)
      : reader_(std::move(reader)), layer_(layer) {}

  /// The schema, the extent and the list of pages.
  const format::Layer& layer() const { return reader_->root().layers[layer_]; }
  format::Page read_page(std::size_t page) const { return reader_->read_page(layer_, page); }
  /// Calls `visit` for each block. With one thread, that is in the order of the features.
  void for_each_block(unsigned threads,
                      const std::function<void(format::LazyBlock&, unsigned thread)>& visit) const;
  /// A block's geometries and columns, decoded on demand.
  format::LazyBlock open(const format::BlockEntry& block) const { return {reader_, block}; }
  /// For a job that decodes the points itself, as the burn does on a GPU.
  const format::Reader& chunks() const { return *reader_; }
  /// Differs whenever the features may: the root's checksum covers those of all that it lists.
  std::string state() const {
    return cat(reader_->members().header.current.root_checksum, ' ', layer_);
  }

 private:
  std::shared_ptr<const format::Reader> reader_;
  std::size_t layer_ = 0;
};

/// Makes a BlockSource of blocks that come from anywhere else.
class Spool {
 public:
  /// `scratch` decides how much stays in memory. Spools on any threads may share it.
  Spool(const std::shared_ptr<format::ScratchStorage>& scratch, format::Schema schema);

  void add(format::EncodedBlock block) { writer_.add_block(0, std::move(block)); }
  BlockSource finish();

 private:
  format::Writer writer_;
};

}  // namespace spt::source
