// The one way from OGR layers to blocks, for every job.
#pragma once

#include <functional>
#include <optional>

#include "core/common/progress.h"
#include "core/format/block_encoder.h"
#include "driver/block_builder.h"
#include "lib/options/groups.h"
#include "lib/vector/ingest_report.h"
#include "lib/vector/point_table.h"

namespace spt {

using driver::kIdField;

/// `field` is an index into the layer's definition, or kIdField.
format::Field field_of(OGRLayer& layer, int field);

struct IngestRequest {
  enum class Purpose {
    /// The features are to be stored. All of each is kept, and whatever cannot be is warned of.
    copying,
    /// They are only placed on a map, so an Arrow stream serves where it is faster.
    drawing,
  };

  Purpose purpose;
  OGRLayer* layer;
  std::string subject;  ///< The file and the layer, for messages.
  std::string where{};
  std::vector<int> fields{};                    ///< One for each column, as field_of() takes them.
  std::optional<PointColumns> point_columns{};  ///< For a table whose rows are points.
  format::BlockLimits limits{};
  bool is_query_result = false;
  bool skips_failures = false;
  std::string remedy{};  ///< Ends the message of a read error.
  /// Features that miss it are left out. Only where can_narrow() and pays_to_narrow() say so.
  std::optional<Box> area{};
  /// When copying, may change each geometry first, on any thread. It also gets the feature's id.
  std::function<void(OGRGeometry&, GIntBig)> prepare{};

  /// Warns of the features that cannot be drawn, and of the failures that were skipped.
  void warn_of_losses(const IngestReport& report) const;
};

/// How a data set is read, and where its blocks go. `request` is an index into the requests.
struct IngestTarget {
  /// Opening this path gives the same layers again, for another thread. Empty if none does.
  std::string path;
  const OpenOptions& open_options;
  unsigned threads;
  /// Runs on any thread. `points_before` is rough, but depends only on the data.
  std::function<format::EncodedBlock(std::size_t request, format::Features block,
                                     std::uint64_t points_before)>
      encode;
  /// These run on the calling thread. Each layer's blocks come in the order of its features.
  std::function<void(std::size_t request, format::EncodedBlock block)> take;
  Progress progress;
};

/// Reads one layer, on several threads if it is large, or any layers that share a stream, in one
/// pass. The blocks are the same for any number of threads. Throws UsageError for a bad condition,
/// and IoError if GDAL reports a failure.
std::vector<IngestReport> ingest(GDALDataset& dataset, std::span<const IngestRequest> requests,
                                 const IngestTarget& target);

}  // namespace spt
