// Streams a layer of any format, once, into a temporary triple. From there every source takes the
// same path: its extent is known, a tile reads only its own blocks, and memory stays flat.
#pragma once

#include <gdal_priv.h>

#include "core/common/progress.h"
#include "core/format/writer.h"
#include "lib/burn/options.h"

class OGRLayer;

namespace spt::apps {

struct SpoolRequest {
  std::string path;  ///< Of the data set, as it was opened.
  std::string where;
  std::vector<int> fields;
  bool keep_curves = true;
  bool can_reopen = true;  ///< Whether opening `path` again gives the same layer.
  unsigned threads = 1;
  std::function<void()> on_skipped_curves{};  ///< Called at the end, if there were any.
};

/// The triple's only layer has the requested fields, in that order.
std::shared_ptr<const format::Reader> spool(GDALDataset& dataset, OGRLayer& layer,
                                            const SpoolRequest& request, const BurnOptions& options,
                                            const Progress& progress);

/// A writer whose one layer is `schema`, and whose files have no names.
std::unique_ptr<format::Writer> make_scratch_writer(const BurnOptions& options,
                                                    format::Schema schema);

}  // namespace spt::apps
