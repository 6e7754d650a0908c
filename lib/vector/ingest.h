// The one way from OGR layers to blocks, for every job.
#pragma once

#include <functional>
#include <optional>

#include "core/format/features.h"
#include "driver/gdal_versions.h"
#include "lib/vector/point_table.h"

namespace spt {

struct IngestRequest {
  enum class Purpose {
    /// The features are to be stored. All of each is kept, and whatever cannot be is warned of.
    copying,
    /// They are only placed on a map, so M may be lost, and an Arrow stream serves where it is
    /// faster.
    drawing,
  };

  Purpose purpose;
  OGRLayer* layer;
  std::string subject;  ///< The file and the layer, for messages.
  std::string where{};
  std::vector<int> fields{};  ///< Indices into the layer's definition, one for each column.
  std::optional<PointColumns> point_columns{};  ///< For a table whose rows are points.
  format::BlockLimits limits{};
  bool is_query_result = false;
  bool skips_failures = false;
  std::string remedy{};  ///< Ends the message of a read error.
  /// When copying, may change each geometry first. It also gets the feature's id.
  std::function<void(OGRGeometry&, GIntBig)> prepare{};
};

struct IngestReport {
  std::uint64_t curves = 0;  ///< Features that were turned into line segments.
  std::uint64_t without_geometry = 0;
  std::uint64_t failures = 0;
  bool text_is_utf8 = true;  ///< Known only when copying.

  void add(const IngestReport& other);
  /// Warns of the features that cannot be drawn, and of the failures that were skipped.
  void warn_of_losses(const IngestRequest& request) const;
};

/// The features with first <= id < end, of a layer whose ids are its positions.
struct IdRange {
  GIntBig first;
  GIntBig end;
};

/// Applies the request's condition and its choice of fields to `layer`, which is the request's own
/// or the same one opened again. Throws UsageError for a bad condition.
void prepare_ingest(GDALDataset& dataset, OGRLayer& layer, const IngestRequest& request);

// These emit blocks that are not empty. They throw IoError, before they emit the block, if GDAL
// reports a failure.

/// Reads a range of a layer that prepare_ingest() has set up.
IngestReport ingest_range(OGRLayer& layer, const IngestRequest& request, IdRange range,
                          const std::function<void(format::Features)>& emit);

/// Reads layers of one data set: one after another, or in one pass if they share a stream. `emit`
/// is also given the index of the request.
std::vector<IngestReport> ingest(GDALDataset& dataset, std::span<const IngestRequest> requests,
                                 const std::function<void(std::size_t, format::Features)>& emit);

}  // namespace spt
