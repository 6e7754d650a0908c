// Finds the cells of every zone, on either device, as runs that wait for their tiles.
#pragma once

#include "core/zonal/reduction.h"
#include "lib/drawing/map_metric.h"
#include "lib/runtime/device.h"
#include "lib/zonal/options.h"
#include "lib/zonal/zones.h"

namespace spt {

struct ZoneRuns {
  std::optional<burn::RunStore> store;
  bool has_ground_runs = false;
  bool on_gpu = false;
};

/// Warns of the zones that it had to repair or leave out.
void find_zone_runs(const ZonalOptions& options, const Zones& zones, const Placement& placement,
                    const burn::Metric& metric, const burn::Tiling& tiles, DeviceChoice& device,
                    ZoneRuns& out, const Progress& progress, const Notify& notify);

}  // namespace spt
