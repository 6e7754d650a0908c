// Reads an Arrow stream in portions, which any threads can then turn into blocks.
#pragma once

#include <functional>

#include "lib/vector/arrow_geometry.h"

namespace spt {

/// Its methods throw UnnamedError.
class ArrowRows {
 public:
  /// Some rows that follow each other, perhaps of several batches.
  struct Portion {
    struct Slice {
      ArrowBatch batch;
      std::int64_t first;
      std::int64_t end;
    };
    std::vector<Slice> slices;
    std::int64_t rows = 0;
    std::int64_t points = 0;  ///< Roughly.
  };

  /// `columns` are the children that give the fields. It reads the first batch, and ends after
  /// `most_rows`.
  ArrowRows(ArrowStream stream, ArrowGeometry geometry, std::vector<int> columns,
            std::int64_t most_rows = INT64_MAX);

  /// Has no rows at the end. The same stream always gives the same portions.
  Portion next();
  /// Adds each row to `block`, and then calls `added`, which may empty that. Any number of threads
  /// may do this at once, and beside next().
  void read(const Portion& portion, format::Features& block, IngestReport& report,
            const std::function<void()>& added) const;

 private:
  void fetch_batch();

  ArrowStream stream_;
  ArrowGeometry geometry_;
  std::vector<int> columns_;
  std::int64_t rows_left_;
  ArrowBatch batch_;      ///< Null at the end.
  std::int64_t row_ = 0;  ///< The first of the batch that is in no portion yet.
};

}  // namespace spt
