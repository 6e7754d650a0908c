// A burn's source once it has been read, with what has been worked out about it. Any number of
// plans, on any threads, may share one.
#pragma once

#include <mutex>

#include "lib/burn/options.h"
#include "lib/grid/placement.h"

namespace spt {

struct BurnInput {
  /// Reads nothing yet. `updating` says whether the burn goes into an existing raster.
  BurnInput(const BurnOptions& given, bool updating);

  /// Reads as much as a burn with these very options needs. `existing` is its raster, or null.
  void read_for_own_grid(GDALDataset* existing, const Progress& progress, const Notify& notify);
  /// Reads as much as a burn on any grid can need.
  void read_for_any_grid(const Progress& progress, const Notify& notify);
  /// Gives other options this source. Throws UsageError if they ask for other features or fields.
  void lend_to(BurnOptions& other) const;

  BurnOptions options;
  VectorSource source;
  std::vector<SourceLayer> layers;
  std::optional<BandClasses> classes;
  double greatest_field_width = 0;
  double read_seconds = 0;

  /// GDAL's objects serve one thread at a time. This guards the source's data sets, the CRSs of the
  /// layers and of the plans, and `maps`.
  std::mutex gdal_turn;
  KnownMaps maps;

 private:
  void read(LayerNeeds needs, const Progress& progress, const Notify& notify);
};

GridRequest grid_request(const BurnOptions& options, bool compatible);

}  // namespace spt
