// Where a job's cells go. A job that writes through this knows nothing of files or of GDAL's cache.
#pragma once

#include <gdal_priv.h>

#include <functional>
#include <optional>

#include "core/common/window.h"

namespace spt {

struct SinkBand {
  GDALDataType type;
  std::optional<double> nodata;
  std::string name;
  /// The size of the band's raster blocks. Writing whole ones, in order, is quickest.
  int block_width = 1;
  int block_height = 1;
};

struct SinkLayout {
  /// What a cell reads as if nothing is written to it.
  enum class Blank { unknown, zero, nodata_or_zero };

  std::string name;  ///< For messages.
  int width;
  int height;
  Blank blank;
  std::vector<SinkBand> bands{};
  bool bands_are_apart = false;  ///< No two share a raster block, so each can be written alone.
};

/// A window of the sink, in the memory of a job. Each band has a buffer of `rows` x `columns`
/// cells, which starts at the window's top left and may reach beyond the window.
struct Cells {
  struct Band {
    int number;  ///< From 1.
    GDALDataType type;
    void* buffer;
  };
  Window window;
  std::int64_t columns;
  std::int64_t rows;
  std::vector<Band> bands;
  std::shared_ptr<void>
      owner{};  ///< If set, a sink keeps this for as long as it needs the buffers.
};

/// Any thread may call it. Its methods throw an IoError that names the raster.
class RasterSink {
 public:
  virtual ~RasterSink() = default;

  virtual const SinkLayout& layout() const = 0;
  /// Fetches what the cells hold now, for a job that updates them. Only a sink whose blank is
  /// unknown must offer it; the cells of the others are known, and may be written only once.
  virtual void read(const Cells& cells) = 0;
  /// Stores what encode() has made ready.
  using Store = std::function<void()>;
  /// The share of writing that many threads can do at once. It converts the cells to the bands'
  /// types as GDAL does. Buffers without an owner must last until the result has been called, and
  /// may be spoilt. The order of those calls, one at a time, decides the order in the file.
  virtual Store encode(const Cells& cells) = 0;
  void write(const Cells& cells) { encode(cells)(); }
  /// Says that the raster blocks written so far are complete, so that they can leave memory.
  virtual void release() = 0;
};

SinkLayout layout_of(GDALDataset& dataset, std::string name, SinkLayout::Blank blank);

/// `dataset` outlives the sink. Blank::nodata_or_zero says that it is a new GeoTIFF.
std::unique_ptr<RasterSink> make_dataset_sink(GDALDataset& dataset, std::string name,
                                              SinkLayout::Blank blank);

/// For a new data set of the driver MEM, which outlives the sink. All threads write to it at once.
std::unique_ptr<RasterSink> make_memory_sink(GDALDataset& dataset, std::string name);

}  // namespace spt
