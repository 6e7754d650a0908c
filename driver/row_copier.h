// Copies rows of one block's attributes into features, with the work for each field decided once.
#pragma once

#include "core/format/lazy_block.h"
#include "driver/gdal_versions.h"

namespace spt::driver {

class RowCopier {
 public:
  /// Decodes the columns that `definition` does not ignore.
  RowCopier(std::shared_ptr<format::LazyBlock> block, const OGRFeatureDefn& definition);

  bool reads(const format::LazyBlock& block) const { return block_.get() == &block; }

  /// The feature's fields must all be unset.
  void copy(std::size_t row, OGRFeature& feature) const;

 private:
  struct Source {
    int field;
    const format::Column* column;
  };

  std::shared_ptr<format::LazyBlock> block_;
  /// Where each feature starts from: null for text and for columns that are not stored, else unset.
  std::vector<OGRField> blank_;
  std::vector<Source> texts_;
  std::vector<Source> others_;
};

}  // namespace spt::driver
