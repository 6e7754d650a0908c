// Reads a layer through GDAL's Arrow stream, which is several times faster than its features. The
// streams go wrong in ways that the features do not, so one is used only where
// autotest_py/test_source_formats.py shows the two equal.
#pragma once

#include <ogr_recordbatch.h>
#include <ogrsf_frmts.h>

#include <optional>

#include "core/format/bytes.h"
#include "core/format/features.h"

namespace spt {

/// Whether the stream of one of the data set's own layers can give its geometries and `fields`.
bool suits_arrow_stream(GDALDataset& dataset, OGRLayer& layer, const std::vector<int>& fields);

class ArrowRows {
 public:
  /// Nothing has been read from the layer for good unless is_usable().
  ArrowRows(OGRLayer& layer, const std::vector<int>& fields,
            std::span<const format::Column> columns);

  /// Whether the stream has every column in a form that we read, and its first batch agrees.
  bool is_usable() const { return is_usable_; }

  /// Goes to the next row. Returns false at the end, or after reporting a failure to GDAL.
  bool next();
  /// The row's well-known binary. Empty if it has no geometry.
  format::ByteView geometry() const;
  void add_values_to(std::span<format::Column> columns) const;

 private:
  template <typename ArrowStruct>
  struct Released : ArrowStruct {
    Released() : ArrowStruct{} {}
    Released(const Released&) = delete;
    Released& operator=(const Released&) = delete;
    ~Released() {
      if (this->release != nullptr) this->release(this);
    }
  };

  bool fetch_batch();
  bool batch_agrees() const;

  Released<ArrowArrayStream> stream_;
  Released<ArrowSchema> schema_;
  std::optional<Released<ArrowArray>> batch_;
  std::vector<int> children_;  ///< For each of the fields, and last for the geometry.
  std::int64_t row_ = -1;      ///< In the batch.
  bool is_usable_ = false;
};

}  // namespace spt
