#include "lib/raster/stretch.h"

#include <algorithm>

#include "core/common/error.h"
#include "lib/raster/output.h"

namespace spt {
namespace {

constexpr int kDarkest = 48;
constexpr std::size_t kMaxSamples = std::size_t{1} << 20;

// Calls visit(window, values) for each raster block. Empty cells are NaN.
template <typename Visit>
void for_each_block(GDALRasterBand& band, const Progress& progress, Visit visit) {
  int block_width = 0;
  int block_height = 0;
  band.GetBlockSize(&block_width, &block_height);
  int has_nodata = FALSE;
  const double nodata = band.GetNoDataValue(&has_nodata);
  std::vector<double> values;
  for (int y = 0; y < band.GetYSize(); y += std::min(block_height, band.GetYSize() - y)) {
    progress(static_cast<double>(y) / band.GetYSize());
    for (int x = 0; x < band.GetXSize(); x += std::min(block_width, band.GetXSize() - x)) {
      const int width = std::min(block_width, band.GetXSize() - x);
      const int height = std::min(block_height, band.GetYSize() - y);
      values.resize(static_cast<std::size_t>(width) * static_cast<std::size_t>(height));
      if (band.RasterIO(GF_Read, x, y, width, height, values.data(), width, height, GDT_Float64, 0,
                        0, nullptr) != CE_None) {
        throw IoError("Cannot read the cells back: ", CPLGetLastErrorMsg());
      }
      std::ranges::replace(values, has_nodata != 0 ? nodata : 0, kNaN);
      visit(Window{x, y, x + width, y + height}, values);
    }
    band.FlushCache(false);
  }
}

// Every value while they are few, and then every second, every fourth, and so on.
std::vector<double> sorted_sample(GDALRasterBand& band, const Progress& progress) {
  std::vector<double> sample;
  std::uint64_t seen = 0;
  std::uint64_t stride = 1;
  for_each_block(band, progress, [&](const Window&, const std::vector<double>& values) {
    for (const double value : values) {
      if (std::isnan(value) || seen++ % stride != 0) continue;
      sample.push_back(value);
      if (sample.size() < kMaxSamples) continue;
      for (std::size_t i = 0; i < kMaxSamples / 2; ++i) sample[i] = sample[2 * i];
      sample.resize(kMaxSamples / 2);
      stride *= 2;
    }
  });
  std::ranges::sort(sample);
  return sample;
}

// Equal values share the middle of their ranks, and the lowest and the highest span the whole
// scale.
class GreyScale {
 public:
  explicit GreyScale(std::vector<double> sample) : sample_(std::move(sample)) {
    if (!sample_.empty()) ranks_ = {rank(sample_.front()), rank(sample_.back())};
  }

  std::uint8_t operator()(double value) const {
    if (std::isnan(value)) return 0;
    const double share =
        ranks_.size() > 0 ? std::clamp((rank(value) - ranks_.min) / ranks_.size(), 0.0, 1.0) : 1;
    return static_cast<std::uint8_t>(std::lround(kDarkest + share * (255 - kDarkest)));
  }

 private:
  double rank(double value) const {
    const auto [first, end] = std::equal_range(sample_.begin(), sample_.end(), value);
    return static_cast<double>((first - sample_.begin()) + (end - sample_.begin()));
  }
  std::vector<double> sample_;
  Range ranks_;
};

}  // namespace

GDALDatasetUniquePtr stretched_copy(GDALDataset& source, const std::string& path,
                                    const Progress& progress) {
  const char* const options[] = {"TILED=YES",        "COMPRESS=DEFLATE", "ZLEVEL=1",
                                 "BIGTIFF=IF_SAFER", "INTERLEAVE=BAND",  nullptr};
  const int bands = source.GetRasterCount();
  GDALDatasetUniquePtr picture(find_raster_driver("GTiff", "")
                                   .Create(path.c_str(), source.GetRasterXSize(),
                                           source.GetRasterYSize(), bands, GDT_Byte,
                                           const_cast<char**>(options)));
  if (!picture) throw IoError(path, ": cannot create: ", CPLGetLastErrorMsg());
  Georeference::of(source).apply_to(*picture);
  const auto sink = make_dataset_sink(*picture, path, SinkLayout::Blank::unknown);
  for (int number = 1; number <= bands; ++number) {
    const Progress step = step_of(progress, number - 1, bands);
    GDALRasterBand& from = *source.GetRasterBand(number);
    picture->GetRasterBand(number)->SetDescription(from.GetDescription());
    const GreyScale scale(sorted_sample(from, part_of(step, 0, 0.5)));
    std::vector<std::uint8_t> greys;
    for_each_block(from, part_of(step, 0.5, 1), [&](const Window& block, const auto& values) {
      greys.resize(values.size());
      std::ranges::transform(values, greys.begin(), std::cref(scale));
      sink->write({block, block.width(), block.height(), {{number, GDT_Byte, greys.data()}}});
      if (block.right == from.GetXSize()) sink->release();
    });
  }
  return picture;
}

}  // namespace spt
