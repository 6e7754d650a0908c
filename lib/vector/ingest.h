// The one way from an OGR layer to blocks, for every job.
#pragma once

#include <functional>
#include <optional>

#include "core/format/features.h"
#include "driver/gdal_versions.h"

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
  std::string subject;        ///< The file and the layer, for messages.
  std::vector<int> fields{};  ///< Indices into the layer's definition, one for each column.
  format::BlockLimits limits{};
  bool keeps_curves = true;  ///< Otherwise a curve or a surface becomes a null geometry.
  bool skips_failures = false;
  std::string remedy{};                        ///< Ends the message of a read error.
  std::function<void(OGRFeature&)> prepare{};  ///< When copying, may change each feature first.
};

struct IngestReport {
  std::uint64_t skipped_curves = 0;
  std::uint64_t failures = 0;
};

/// The features with first <= id < end, of a layer whose ids are its positions.
struct IdRange {
  GIntBig first;
  GIntBig end;
};

/// Reads a layer that prepare_layer() has set up, or a range of it, and emits blocks that are not
/// empty. Throws IoError, before it emits the block, if GDAL reports a failure.
IngestReport ingest(OGRLayer& layer, const IngestRequest& request,
                    const std::function<void(format::Features)>& emit,
                    std::optional<IdRange> range = std::nullopt);

}  // namespace spt
