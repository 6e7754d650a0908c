// The options of gdal_gpu_fill. docs/gdal_gpu_fill.md says what each means.
#pragma once

#include "core/fill/runs.h"
#include "core/fill/samples.h"
#include "lib/options/groups.h"

namespace spt {

struct FillOptions {
  SourceOptions source;
  GridOptions grid;
  OutputOptions output;
  ResourceOptions resources;

  enum class Method { tension, harmonic, nearest };
  std::optional<Method> method;
  std::optional<double> given_tension;
  std::optional<double> tolerance;
  fill::HoleLimits limits;

  // For a raster's holes.
  std::optional<double> source_nodata;
  DatasetRef mask;
  std::vector<int> bands;
  std::string_view
      raster_flag;  ///< The last flag given that applies only to rasters, for a message.

  // For vector data.
  std::string attribute;
  bool use_z = false;
  double weight = fill::kDefaultWeight;
  std::string_view vector_flag;

  // For parse_options() and parse_command_line().
  Flags flags();
  void set_paths(const std::vector<std::string>& paths);
  void finish() const;

  bool reads_vectors() const { return !attribute.empty() || use_z; }
  /// Empty if the data is to choose it.
  std::optional<double> tension() const;
};

}  // namespace spt
