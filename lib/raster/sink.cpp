#include "lib/raster/sink.h"

#include <mutex>
#include <utility>

#include "core/common/pages.h"
#include "lib/gdal/error_trap.h"
#include "lib/raster/types.h"

namespace spt {
namespace {

class DatasetSink final : public RasterSink {
 public:
  DatasetSink(GDALDataset& dataset, std::string name, SinkLayout::Blank blank)
      : dataset_(dataset), layout_(layout_of(dataset, std::move(name), blank)) {}

  const SinkLayout& layout() const override { return layout_; }

  void read(const Cells& cells) override {
    checked("read", [&] { return through_cache(GF_Read, cells); });
  }

  Store encode(const Cells& cells) override {
    return [this, cells] {
      checked("write", [&] {
        return are_whole_blocks(cells) ? past_cache(cells) : through_cache(GF_Write, cells);
      });
    };
  }

  void release() override {
    checked("write", [&] {
      if (!std::exchange(has_used_cache_, false)) return true;
      for (GDALRasterBand* band : dataset_.GetBands()) {
        if (band->FlushCache(false) != CE_None) return false;
      }
      return true;
    });
  }

 private:
  void checked(std::string_view action, const auto& succeeds) {
    const std::lock_guard lock(mutex_);
    const ErrorTrap trap;
    if (!succeeds() || trap.failed()) trap.check(cat(layout_.name, ": cannot ", action), false);
  }

  // Whether the buffers are a column of a new GeoTIFF's blocks, byte for byte.
  bool are_whole_blocks(const Cells& cells) const {
    const SinkBand& band = layout_.bands.front();
    const auto fits = [](int first, int end, int block, int raster_end) {
      return first % block == 0 && (end % block == 0 || end == raster_end);
    };
    const Window& window = cells.window;
    return layout_.blank == SinkLayout::Blank::nodata_or_zero &&
           cells.bands.front().type == band.type && cells.columns == band.block_width &&
           cells.rows % band.block_height == 0 &&
           fits(window.left, window.right, band.block_width, layout_.width) &&
           fits(window.top, window.bottom, band.block_height, layout_.height);
  }

  // This saves a copy. Bands that share a block must be written to it one after another.
  bool past_cache(const Cells& cells) {
    const SinkBand& shape = layout_.bands.front();
    const std::int64_t row_bytes = cells.columns * GDALGetDataTypeSizeBytes(shape.type);
    const int across = cells.window.left / shape.block_width;
    for (std::int64_t row = 0; row < cells.window.height(); row += shape.block_height) {
      const int down = (cells.window.top + row) / shape.block_height;
      for (const Cells::Band& band : cells.bands) {
        void* block = static_cast<char*>(band.buffer) + row * row_bytes;
        if (dataset_.GetRasterBand(band.number)->WriteBlock(across, down, block) != CE_None)
          return false;
      }
    }
    return true;
  }

  bool through_cache(GDALRWFlag direction, const Cells& cells) {
    has_used_cache_ = true;
    const Window& w = cells.window;
    return std::ranges::all_of(cells.bands, [&](const Cells::Band& band) {
      return dataset_.GetRasterBand(band.number)
                 ->RasterIO(direction, w.left, w.top, w.width(), w.height(), band.buffer, w.width(),
                            w.height(), band.type, 0,
                            cells.columns * GDALGetDataTypeSizeBytes(band.type),
                            nullptr) == CE_None;
    });
  }

  GDALDataset& dataset_;
  SinkLayout layout_;
  std::mutex mutex_;
  bool has_used_cache_ = false;
};

class MemorySink final : public RasterSink {
 public:
  MemorySink(GDALDataset& dataset, std::string name)
      : layout_(layout_of(dataset, std::move(name), SinkLayout::Blank::zero)) {
    for (const SinkBand& band : layout_.bands) {
      bands_.push_back(static_cast<std::uint8_t*>(
          dataset.GetInternalHandle(cat("MEMORY", bands_.size() + 1).c_str())));
      prefer_huge_pages(bands_.back(), std::size_t{1} * layout_.width * layout_.height *
                                           GDALGetDataTypeSizeBytes(band.type));
    }
  }

  const SinkLayout& layout() const override { return layout_; }
  void read(const Cells& /*cells*/) override {
    throw Error(layout_.name, " is new, and is not read");
  }
  void release() override {}

  Store encode(const Cells& cells) override {
    const Window& window = cells.window;
    for (const Cells::Band& band : cells.bands) {
      const GDALDataType type = layout_.bands[band.number - 1].type;
      const int from_bytes = GDALGetDataTypeSizeBytes(band.type);
      const int to_bytes = GDALGetDataTypeSizeBytes(type);
      for (std::int64_t row = 0; row < window.height(); ++row) {
        const std::int64_t first = (window.top + row) * layout_.width + window.left;
        GDALCopyWords64(static_cast<std::uint8_t*>(band.buffer) + row * cells.columns * from_bytes,
                        band.type, from_bytes, bands_[band.number - 1] + first * to_bytes, type,
                        to_bytes, window.width());
      }
    }
    return [] {};
  }

 private:
  SinkLayout layout_;
  std::vector<std::uint8_t*> bands_;
};

}  // namespace

std::unique_ptr<RasterSink> make_memory_sink(GDALDataset& dataset, std::string name) {
  return std::make_unique<MemorySink>(dataset, std::move(name));
}

SinkLayout layout_of(GDALDataset& dataset, std::string name, SinkLayout::Blank blank) {
  SinkLayout layout = {std::move(name), dataset.GetRasterXSize(), dataset.GetRasterYSize(), blank};
  for (GDALRasterBand* band : dataset.GetBands()) {
    layout.bands.push_back({band->GetRasterDataType(), nodata_of(*band), band->GetDescription()});
    band->GetBlockSize(&layout.bands.back().block_width, &layout.bands.back().block_height);
  }
  const char* interleave = dataset.GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE");
  layout.bands_are_apart = interleave != nullptr && EQUAL(interleave, "BAND");
  return layout;
}

std::unique_ptr<RasterSink> make_dataset_sink(GDALDataset& dataset, std::string name,
                                              SinkLayout::Blank blank) {
  return std::make_unique<DatasetSink>(dataset, std::move(name), blank);
}

}  // namespace spt
