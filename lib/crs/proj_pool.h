// PROJ's transformations between two CRSs. Setting one up takes milliseconds, and none may be used
// by two threads at once, so they are lent out.
#pragma once

#include <mutex>
#include <vector>

#include "core/project/transformer.h"
#include "lib/crs/crs.h"

namespace spt::apps {

/// Both methods throw UsageError if PROJ knows no way between the two.
class ProjPool : public std::enable_shared_from_this<ProjPool> {
 public:
  ProjPool(const OGRSpatialReference& from, const OGRSpatialReference& to)
      : from_(copy_crs(&from)), to_(copy_crs(&to)) {}

  /// May be called from any thread, and the result passed to any other.
  burn::Transformer lend();
  /// Quicker to make, but must be used and destroyed on this thread.
  burn::Transformer make_for_this_thread();

 private:
  using Made = std::shared_ptr<OGRCoordinateTransformation>;

  Made make();

  std::mutex mutex_;
  Crs from_;
  Crs to_;
  std::vector<Made> idle_;
};

}  // namespace spt::apps
