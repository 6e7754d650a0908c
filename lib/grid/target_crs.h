// Chooses the CRS of a new raster.
#pragma once

#include "lib/vector/source.h"

namespace spt {

/// All that decides a job's grid, apart from the data.
struct GridRequest : GridOptions {
  std::string source;  ///< The names of the source and the output, for messages.
  std::string output;
  bool compatible = false;  ///< The grid is the one that gdal_rasterize would choose.
  unsigned threads = 1;
  /// The job loses no vertex on the right or bottom edge of the grid.
  bool uses_far_edges = false;
  /// What an automatic grid leaves around the vertices.
  double margin_metres = 0;
  double margin_pixels = 0;
  bool needs_square_pixels =
      false;                      ///< An automatic grid of a given size is padded, not stretched.
  bool needs_plain_grid = false;  ///< The job measures, and so needs a geotransform.
  bool needs_heights = false;     ///< The job uses Z.
  std::vector<std::string> transformer_options{};  ///< From -to.
};

/// The layer's exact extent. For geographic data that is narrower across the antimeridian, x runs
/// that way, and so beyond 180 degrees.
Box compact_extent(const SourceLayer& layer);

/// Returns null if the raster gets no CRS. Gives layers without a CRS that of the others, where
/// they are reprojected.
Crs choose_target_crs(const GridRequest& options, std::vector<SourceLayer>& layers,
                      const Notify& notify);

}  // namespace spt
