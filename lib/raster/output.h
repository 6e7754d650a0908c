// A raster that a tool writes: a new one in any format that GDAL can write, or an existing one.
#pragma once

#include "core/common/progress.h"
#include "lib/options/groups.h"
#include "lib/raster/georeference.h"
#include "lib/raster/sink.h"
#include "lib/raster/staged_file.h"
#include "lib/raster/tile_options.h"

namespace spt {

class TileSink;

struct RasterSpec {
  std::string path;  ///< Empty for a raster in memory, which has no format, options or stretch.
  GDALDriver* driver = nullptr;
  std::vector<std::string> creation_options;
  /// Makes a GeoTIFF tiled and compressed, unless the options say otherwise.
  bool tidy_defaults = true;
  /// The job writes whole rows, so a very narrow GeoTIFF can have strips in the place of padded
  /// tiles.
  bool writes_rows = false;
  Georeference place;
  GDALDataType type = GDT_Byte;
  std::vector<std::string> band_names;  ///< One for each band; may be empty strings.
  /// What the cells 1, 2 and so on of the only band stand for. They get names and colours.
  std::vector<std::string> class_names;
  bool has_colour_table = false;  ///< The job will give the data set one of its own.
  std::string unit;  ///< Of every band, as the CF conventions write it. Empty if unknown.
  std::optional<CellValue> nodata;
  /// The cells are spread over 0 to 255 for the eye, as a last step.
  bool stretch = false;
  /// For a format that makes overviews, unless the options say otherwise. Empty for its default.
  std::string overview_resampling;
  unsigned threads = 1;
  std::size_t most_block_pixels =
      SIZE_MAX;  ///< The largest raster block that the job can hold at once.

  /// Named bands are classes, not the colours and transparency that three or four would suggest.
  bool has_named_bands() const { return band_names.size() > 1 && !band_names.front().empty(); }

  /// With the path, the driver, the creation options and the threads. Throws for an unknown format.
  static RasterSpec of(const OutputOptions& output, const Resources& resources);
};

/// A data set without a file, from the driver MEM or VRT.
GDALDatasetUniquePtr create_described(const char* driver_name, const RasterSpec& spec);

/// The first driver that has the path's extension and `suits`, or null.
GDALDriver* driver_for_extension(const std::string& path, bool (*suits)(GDALDriver&));

/// Finds a driver by `name`, or if that is empty by the path's extension.
GDALDriver& find_raster_driver(const std::string& name, const std::string& path);

/// Whether the format has that type, as far as its driver says.
bool can_hold(GDALDriver& driver, GDALDataType type);

/// `path` is a file, or a name such as GPKG:file:table.
bool raster_exists(const std::string& path);

/// Throws UsageError if `path` is one of the inputs, or exists and may not be replaced. An empty
/// path, for a raster in memory, passes.
void check_output(const std::string& path, const std::vector<std::string>& inputs, bool may_exist);

class RasterOutput {
 public:
  /// Refuses an output that cannot fit on the disk. Nothing appears under the name until finish().
  explicit RasterOutput(RasterSpec spec);
  /// finish() flushes it, and closes it if nobody else holds it.
  explicit RasterOutput(std::shared_ptr<GDALDataset> existing);
  RasterOutput(const RasterOutput&) = delete;
  RasterOutput& operator=(const RasterOutput&) = delete;
  ~RasterOutput();

  /// Takes the cells. For a format that can only be copied to, they go to an intermediate GeoTIFF.
  RasterSink& sink();
  /// The same raster, for its metadata. It may be used only until the first call of sink().
  GDALDataset& dataset() { return existing_ ? *existing_ : *dataset_; }
  /// Whether finishing copies all the cells, and so takes a good share of the time.
  bool needs_copy() const { return needs_copy_ || (tile_options_ && tile_options_->is_cog); }

  /// Writes out all that is still held, so that a full disk shows before anything is published. No
  /// cells may follow.
  void flush(const Progress& progress);
  /// Returns a raster that was made in memory, and otherwise null.
  GDALDatasetUniquePtr finish(const Progress& progress);

 private:
  void create_dataset();
  std::string cells_path() const;
  void create_in_memory();
  void refuse_unless_it_fits(const CPLStringList& options) const;
  void copy_to_format(const Progress& progress);

  RasterSpec spec_;
  std::optional<StagedFile> staged_;
  GDALDatasetUniquePtr dataset_;
  std::shared_ptr<GDALDataset> existing_;
  std::unique_ptr<RasterSink> sink_;
  std::optional<TileOptions> tile_options_;  ///< Set if the tile writer takes the cells.
  std::unique_ptr<TileSink> tile_sink_;      ///< In the place of `sink_` and `dataset_`.
  bool writes_geotiff_ = false;
  bool needs_copy_ = false;  ///< By GDAL, from an intermediate GeoTIFF.
};

}  // namespace spt
