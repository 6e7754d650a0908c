// How lengths and areas are measured on a raster's grid, and how far its map is from the ground.
#pragma once

#include <vector>

#include "core/burn/metric.h"
#include "lib/grid/placement.h"

namespace spt {

/// It cannot be copied, since its metric points into it.
class MapMetric {
 public:
  struct Request {
    bool on_ground = false;  ///< Also on a projected grid. Throws UsageError without a CRS.
    /// Features are measured beyond the grid too, as far as the layers reach.
    bool reaches_outside = false;
  };

  MapMetric(const Placement& placement, const Request& request);
  MapMetric(const MapMetric&) = delete;
  MapMetric& operator=(const MapMetric&) = delete;

  const burn::Metric& get() const { return metric_; }

 private:
  void make_lattice(const Georeference& raster, const Box& pixels);

  burn::Metric metric_;
  std::vector<burn::GroundNode> nodes_;
};

enum class Quantity { lengths, areas };

/// Warns if the map's scale is off by more than 1% where the layers lie in `window`.
void warn_of_distortion(const Placement& placement, const Window& window, Quantity quantity);

}  // namespace spt
