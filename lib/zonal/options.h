// The options of gdal_gpu_zonal. docs/gdal_gpu_zonal.md says what each means.
#pragma once

#include "core/zonal/cell_source.h"
#include "core/zonal/statistic.h"
#include "lib/options/groups.h"

namespace spt {

struct NamedStatistic : zonal::Statistic {
  std::string name;  ///< Of its column.
};

struct ZonalRaster : DatasetRef {
  /// If set, it gives the cells, and the data set only the grid.
  std::optional<zonal::CellSource> cells{};

  bool is_given() const { return !name.empty(); }
};

struct ZonalOptions {
  enum class Pixels { exact, centre, touched };

  SourceOptions source;
  ZonalRaster raster;
  ZonalRaster weights;
  OutputOptions output;  ///< Its creation options are the data set's.
  ResourceOptions resources;
  MeasureOptions measuring;

  std::vector<NamedStatistic> statistics;
  Pixels pixels = Pixels::exact;
  std::vector<int> bands;
  bool wrap_dateline = false;
  std::vector<std::string> fields;
  std::string layer_name;
  std::vector<std::string> layer_options;

  // For parse_options() and parse_command_line().
  Flags flags();
  void set_paths(const std::vector<std::string>& paths);
  void finish();
};

}  // namespace spt
