// All that is decided about a burn before a pixel is drawn: its layers, its grid, its rule and its
// bands. A plan needs no output and never changes. A BurnSession draws it.
#pragma once

#include "lib/burn/resources.h"
#include "lib/burn/values.h"
#include "lib/grid/placement.h"

namespace spt {

/// Make it const. It cannot be copied or moved, since its members refer to each other.
struct BurnPlan {
  enum class Use {
    whole,    ///< All of `window` is drawn once.
    windows,  ///< Any parts of it are drawn, each into a new raster, perhaps by several processes.
  };

  /// `existing` is the raster to update, or null. Reports progress from 0 to `planning_share`.
  BurnPlan(BurnOptions given, std::unique_ptr<VectorSource> opened, GDALDataset* existing, Use use,
           const Progress& progress, const Notify& notify);
  BurnPlan(const BurnPlan&) = delete;
  BurnPlan& operator=(const BurnPlan&) = delete;

  std::uint64_t stored_points() const;
  /// Differs whenever the features that are drawn may.
  std::string source_state() const;

  BurnOptions options;
  std::unique_ptr<VectorSource> source;
  bool updating;
  bool compatible;  ///< The command line is one of gdal_rasterize's, and gets its pixels.
  DeviceChoice device;
  burn::Tuning tuning;
  double planning_share;  ///< The share of a whole burn that reading the source takes.
  double read_seconds = 0;

  std::vector<SourceLayer> layers;
  Placement placement;
  burn::Drawing drawing;
  std::optional<ValuePlan> values;
  Window window;      ///< The part of the full grid that the options ask for.
  RasterSpec raster;  ///< What all of `window` would make, unless this is an update.
};

}  // namespace spt
