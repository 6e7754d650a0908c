// The groups of options that jobs share, each with its table of flags. A table writes into the
// group that made it. The manual's page for each tool says what the flags mean.
//
// A CRS stays the user's text until a job runs, because options may be shared between threads and
// GDAL's CRS objects may not.
#pragma once

#include "core/common/box.h"
#include "core/common/cell.h"
#include "core/common/window.h"
#include "core/format/storage.h"
#include "lib/gdal/datasets.h"
#include "lib/options/command_line.h"
#include "lib/runtime/resources.h"

namespace spt {

struct OpenOptions {
  std::vector<std::string> settings;  ///< From -oo, for whichever driver opens the source.
  std::vector<std::string> drivers;   ///< Those that may open it. Empty for all.
  format::Mapping mapping = format::Mapping::automatic;  ///< For a triple, unless -oo says.
};

struct SourceOptions : DatasetRef {
  /// Empty for one source. Otherwise all of them, and `name` is only for messages.
  std::vector<DatasetRef> several;
  OpenOptions open;
  std::vector<std::string> layers;  ///< Empty for all.
  std::string where;
  std::string sql;
  std::string dialect;
  std::string crs;  ///< Replaces the source's own.
  bool skip_failures = false;

  Flags flags();
  void check() const;
  /// Takes one source or more.
  void set_inputs(std::vector<DatasetRef> inputs);
};

struct GridOptions {
  std::string target_crs;
  std::string assigned_crs;
  std::string extent_crs;
  bool wrap_dateline = false;
  std::optional<Box> extent;
  std::optional<Point> resolution;
  std::optional<std::array<int, 2>> size;
  bool align_pixels = false;
  std::string like;

  Flags flags();
  void check() const;
  bool wants_utm() const { return same_name(target_crs, "utm"); }
  /// Whether the grid or its CRS depends on where the data lies.
  bool follows_data() const {
    return like.empty() && (!extent || (wants_utm() && extent_crs.empty()));
  }
  /// Whether gdal_rasterize has every flag that was given.
  bool is_compatible() const {
    return target_crs.empty() && extent_crs.empty() && like.empty() && !wrap_dateline;
  }
};

struct MeasureOptions {
  bool on_ground = false;
  bool validates = false;

  Flags flags();
};

/// With an empty name, the output is a raster in memory.
struct OutputOptions : DatasetRef {
  std::string format;  ///< A GDAL driver's name. Empty to go by the extension.
  std::optional<GDALDataType> type;
  std::vector<std::string> creation_options;
  std::optional<CellValue> nodata;
  bool overwrite = false;

  Flags flags();
};

struct ResourceOptions : Resources {
  bool timing = false;
  bool quiet = false;

  Flags flags();
};

/// Appends band numbers from 1. gdal_rasterize cuts a fraction off, where others refuse it.
void read_bands(Values& values, std::vector<int>& bands, bool cuts_fractions);
/// Reads XOFF YOFF XSIZE YSIZE.
Window read_window(Values& values);
/// Reads a number of threads, or ALL_CPUS, which gives 0.
unsigned read_thread_count(Values& values);

}  // namespace spt
