// All that is decided about a burn before a pixel is drawn: its layers, its grid, its rule and its
// bands. A plan needs no output and never changes. A BurnSession draws it.
#pragma once

#include "lib/burn/input.h"
#include "lib/burn/resources.h"
#include "lib/burn/values.h"
#include "lib/drawing/map_metric.h"
#include "lib/drawing/tuning.h"

namespace spt {

/// What the options alone say of a new raster. Throws UsageError if they cannot make one.
RasterSpec new_raster_for(const BurnOptions& options);

/// Make it const. It cannot be copied or moved, since its members refer to each other.
struct BurnPlan {
  enum class Use {
    whole,    ///< All of `window` is drawn once.
    windows,  ///< Any parts of it are drawn, each into a new raster, perhaps by several processes.
    chips,    ///< The same, and it is one of many grids on its source, so it may well stay empty.
  };

  /// `read` has been read for these options, or for any. `existing` is the raster to update, or
  /// null.
  BurnPlan(BurnOptions given, std::shared_ptr<BurnInput> read, GDALDataset* existing, Use purpose,
           const Notify& notify);
  BurnPlan(const BurnPlan&) = delete;
  BurnPlan& operator=(const BurnPlan&) = delete;

  /// Differs whenever the features that are drawn may.
  std::string source_state() const;
  /// What a window of the full grid makes, with a CRS object of its own.
  RasterSpec raster_of(const Window& part) const;

  BurnOptions options;  ///< Its working memory is what the source has left.
  std::shared_ptr<BurnInput> input;
  Use use;
  bool updating;
  bool compatible;  ///< The command line is one of gdal_rasterize's, and gets its pixels.
  DeviceChoice device;
  burn::Tuning tuning;

  std::vector<SourceLayer> layers;
  Placement placement;
  std::optional<MapMetric> metric;  ///< If the burn needs metres.
  burn::Drawing drawing;
  std::optional<ValuePlan> values;
  Window window;         ///< The part of the full grid that the options ask for.
  std::string crs_name;  ///< The raster's, for messages.
  RasterSpec raster;     ///< What all of `window` would make, unless this is an update.
};

}  // namespace spt
