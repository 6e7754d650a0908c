// Fills blocks with the features of one layer, or of a part of it, on one thread.
#pragma once

#include "driver/block_builder.h"
#include "lib/gdal/error_trap.h"
#include "lib/vector/arrow_rows.h"
#include "lib/vector/ingest.h"

namespace spt {

class LayerScan {
 public:
  using Emit = std::function<void(format::Features)>;

  /// `fields` are those of the request. `emit` gets blocks that are not empty, unless `trap` has
  /// caught a failure that may not be skipped: then an IoError is thrown.
  LayerScan(const IngestRequest& request, std::span<const format::Field> fields,
            const ErrorTrap& trap, Emit emit);

  void add(OGRFeature& feature);
  void add(const ArrowRows& rows, const ArrowRows::Portion& portion);
  /// A block of a triple, with all of its columns.
  void add(const format::Features& stored);
  IngestReport finish();

 private:
  void flush();

  const IngestRequest& request_;
  const ErrorTrap& trap_;
  Emit emit_;
  driver::BlockBuilder builder_;
  IngestReport report_;
};

}  // namespace spt
