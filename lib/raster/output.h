// A raster that a tool writes: a new one in any format that GDAL can write, or an existing one.
#pragma once

#include <gdal_priv.h>

#include <optional>

#include "core/burn/drawing.h"
#include "core/common/progress.h"
#include "lib/crs/crs.h"
#include "lib/raster/staged_file.h"

namespace spt::apps {

struct Georeference {
  int width = 0;
  int height = 0;
  burn::Affine from_pixel;
  Crs crs;

  static Georeference of(GDALDataset& dataset);
  void apply_to(GDALDataset& dataset) const;
  /// GDAL's own inverse, whose rounding decides pixels.
  burn::Affine to_pixel() const;
  Georeference part(const burn::Window& window) const;
};

struct RasterSpec {
  std::string path;  ///< Empty for a raster in memory, which has no format, options or stretch.
  GDALDriver* driver = nullptr;
  std::vector<std::string> creation_options;
  /// Makes a GeoTIFF tiled and compressed, unless the options say otherwise.
  bool tidy_defaults = false;
  Georeference place;
  GDALDataType type = GDT_Byte;
  std::vector<std::string> band_names;  ///< One for each band; may be empty strings.
  std::optional<std::string> nodata;
  /// The cells are spread over 0 to 255 for the eye, as a last step.
  bool stretch = false;
  unsigned threads = 1;
  std::size_t most_block_pixels = SIZE_MAX;  ///< That the writer can hold at once.
};

/// A data set without a file, from the driver MEM or VRT.
GDALDatasetUniquePtr create_described(const char* driver_name, const RasterSpec& spec);

/// By `name`, or if that is empty by the path's extension.
GDALDriver& find_raster_driver(const std::string& name, const std::string& path);

/// As far as the driver says.
bool can_hold(GDALDriver& driver, GDALDataType type);

/// Whether the options add a raster to a file, and keep those that it has.
bool appends_subdataset(const std::vector<std::string>& creation_options);

/// A file, or a name such as GPKG:file:table.
bool raster_exists(const std::string& path);

/// These throw UsageError. An empty path, for a raster in memory, passes.
void refuse_output_among(const std::vector<std::string>& inputs, const std::string& path);
void refuse_existing_output(const std::string& path);

GDALDatasetUniquePtr open_raster(const std::string& path, bool update);

class RasterOutput {
 public:
  /// Refuses an output that cannot fit on the disk. Nothing appears under the name until finish().
  explicit RasterOutput(RasterSpec spec);
  /// finish() flushes it, and closes it if nobody else holds it.
  explicit RasterOutput(std::shared_ptr<GDALDataset> existing);
  RasterOutput(const RasterOutput&) = delete;
  RasterOutput& operator=(const RasterOutput&) = delete;
  ~RasterOutput();

  /// For a format that can only be copied to, this is an intermediate GeoTIFF.
  GDALDataset& dataset() { return existing_ ? *existing_ : *dataset_; }
  /// For messages.
  std::string name() const { return spec_.path.empty() ? "The raster in memory" : spec_.path; }
  /// Whether this is a new raster in memory, whose unwritten cells are zero.
  bool is_blank_memory() const { return !existing_ && spec_.path.empty(); }
  /// Whether this is a new GeoTIFF, whose unwritten blocks read as nodata, or without one as zero.
  bool is_blank_geotiff() const { return blank_geotiff_; }
  bool needs_copy() const { return needs_copy_; }

  /// Returns a raster that was made in memory, and otherwise null.
  GDALDatasetUniquePtr finish(const Progress& progress);

 private:
  void create_dataset();
  void create_in_memory();
  void refuse_unless_it_fits(const CPLStringList& options) const;
  void copy_to_format(const Progress& progress);

  RasterSpec spec_;
  std::optional<StagedFile> staged_;
  GDALDatasetUniquePtr dataset_;
  std::shared_ptr<GDALDataset> existing_;
  bool blank_geotiff_ = false;
  bool needs_copy_ = false;
};

}  // namespace spt::apps
