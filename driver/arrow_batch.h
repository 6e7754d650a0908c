// Builds Arrow record batches from a block's columns, with no OGRFeature in between.
//
// The schema is GDAL's own, so it follows the GDAL version and the stream's options; the arrays are
// built to match its format strings.
#pragma once

#include <ogr_recordbatch.h>

#include "core/format/lazy_block.h"
#include "driver/gdal_versions.h"

namespace spt::driver {

class ArrowBatcher {
 public:
  /// Returns nothing if the schema has a layout that is left to GDAL's generic code.
  static std::optional<ArrowBatcher> for_schema(const ArrowSchema& schema,
                                                const OGRFeatureDefn& definition);

  /// The batch owns its memory, and may outlive the data set.
  void build(format::LazyBlock& block, std::span<const std::uint32_t> rows, ArrowArray& out) const;

 private:
  struct Child {
    static constexpr int kId = -1;
    static constexpr int kGeometry = -2;
    int field;
    std::string format;
    std::string item_format;  ///< Of a list.
  };
  std::vector<Child> children_;
};

}  // namespace spt::driver
