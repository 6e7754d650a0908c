// Reads only some features of a layer: a range, for one of many threads that each open its file, or
// those in an area.
#pragma once

#include "lib/vector/ingest.h"

namespace spt {

/// The features with first <= number < end.
struct FeatureRange {
  enum class Numbered {
    by_record,  ///< A shapefile's: the id is the position, and some records may be deleted.
    by_row,     ///< A Parquet file's position. The range is of whole row groups.
    by_key,     ///< A GeoPackage's id, which is its table's primary key.
  };

  Numbered numbered;
  GIntBig first;
  GIntBig end;
  std::uint64_t bytes;  ///< Of the file, roughly.
};

/// In the order of the features, and the same for any number of threads. Empty if the layer is
/// small, or cannot be read in ranges. It must be prepared for the request, which it may need again
/// after.
std::vector<FeatureRange> ranges_of(GDALDataset& dataset, const IngestRequest& request);

/// Makes the range's first feature the next one. Returns false if there is none.
bool go_to(OGRLayer& layer, const FeatureRange& range);

/// Whether the layer knows its extent, and its format may spare us the features outside an area.
bool can_narrow(GDALDataset& dataset, const IngestRequest& request);

/// Whether reading `area` of such a layer, on one thread, is likely to beat reading all on many.
bool pays_to_narrow(OGRLayer& layer, const Box& extent, const Box& area);

/// Narrows such a layer to the features that meet `area`, or to some more, and keeps their order.
/// Returns false if the layer's header shows that none does.
bool narrow_to(GDALDataset& dataset, OGRLayer& layer, const Box& area);

}  // namespace spt
