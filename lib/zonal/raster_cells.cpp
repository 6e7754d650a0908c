#include "lib/zonal/raster_cells.h"

#include <cfloat>
#include <set>

#include "lib/gdal/error_trap.h"
#include "lib/raster/input.h"
#include "lib/raster/types.h"

namespace spt {
namespace {

// What makes values of a band's stored numbers.
struct BandMeaning {
  std::optional<double> nodata;
  double margin;  ///< In a band of reals, GDAL's masks take what is this near for nodata too.
  double scale;
  double offset;
  bool has_mask;

  static BandMeaning of(GDALRasterBand& band) {
    const std::optional<double> nodata = stored_nodata_of(band);
    const bool is_real = GDALDataTypeIsFloating(band.GetRasterDataType()) != 0;
    const bool is_near = is_real && nodata && std::isfinite(*nodata);
    return {nodata, is_near ? std::abs(*nodata) * (4 * FLT_EPSILON) : 0, band.GetScale(),
            band.GetOffset(), has_own_mask(band)};
  }

  void apply_to(std::span<double> cells) const {
    if (nodata && !std::isnan(*nodata)) {
      const Range missing = Range{*nodata, *nodata}.padded(margin);
      for (double& cell : cells)
        cell = ((cell >= missing.min) & (cell <= missing.max)) != 0 ? kNaN : cell;
    }
    if (scale == 1 && offset == 0) return;
    for (double& cell : cells) cell = cell * scale + offset;
  }
};

struct Bands {
  const SharedRaster& raster;
  ThreadRelay& relay;
  std::vector<int> numbers;
  std::vector<int> alphas;
  std::vector<BandMeaning> meanings{};
};

class CellReader {
 public:
  explicit CellReader(std::shared_ptr<const Bands> bands)
      : bands_(std::move(bands)),
        own_(bands_->raster.is_callers() ? nullptr : bands_->raster.borrow()) {}
  CellReader(const CellReader&) = delete;
  CellReader& operator=(const CellReader&) = delete;
  // Nobody will ask for these blocks again.
  ~CellReader() {
    if (!own_) return;
    for (GDALRasterBand* band : own_->GetBands()) band->FlushCache();
    for (std::size_t i = 0; i < bands_->numbers.size(); ++i) {
      if (bands_->meanings[i].has_mask)
        own_->GetRasterBand(bands_->numbers[i])->GetMaskBand()->FlushCache();
    }
  }

  void read(const Window& window, int first, int count, double* out) {
    const std::shared_ptr<GDALDataset> handle = own_ ? own_ : bands_->raster.borrow();
    const ThreadRelay::Scope relayed(bands_->relay);
    const ErrorTrap trap;
    const auto check = [&](CPLErr status) {
      if (status == CE_None) return;
      trap.check(
          cat(bands_->raster.name(), ": cannot read rows ", window.top, " to ", window.bottom - 1),
          false);
    };
    const int width = window.width();
    const int height = window.height();
    std::vector<int> numbers(bands_->numbers.begin() + first,
                             bands_->numbers.begin() + first + count);
    check(handle->RasterIO(GF_Read, window.left, window.top, width, height, out, width, height,
                           GDT_Float64, count, numbers.data(), 0, 0, 0, nullptr));
    const auto apply_mask = [&](GDALRasterBand& mask, std::span<double> cells) {
      mask_.resize(window.area());
      check(mask.RasterIO(GF_Read, window.left, window.top, width, height, mask_.data(), width,
                          height, GDT_Byte, 0, 0, nullptr));
      for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = mask_[i] == 0 ? kNaN : cells[i];
    };
    for (int i = 0; i < count; ++i) {
      const std::span cells(out + i * window.area(), window.area());
      const BandMeaning& meaning = bands_->meanings[first + i];
      meaning.apply_to(cells);
      if (meaning.has_mask) apply_mask(*handle->GetRasterBand(numbers[i])->GetMaskBand(), cells);
      for (const int alpha : bands_->alphas) {
        if (alpha != numbers[i]) apply_mask(*handle->GetRasterBand(alpha), cells);
      }
    }
  }

 private:
  std::shared_ptr<const Bands> bands_;
  std::shared_ptr<GDALDataset>
      own_;  ///< Null for the caller's data set, which threads read in turn.
  std::vector<std::uint8_t> mask_;
};

}  // namespace

zonal::CellSource cells_of(const SharedRaster& raster, std::vector<int> bands, ThreadRelay& relay) {
  GDALDataset& dataset = raster.dataset();
  const auto chosen =
      std::make_shared<Bands>(Bands{raster, relay, std::move(bands), alpha_bands_of(dataset)});
  if (chosen->numbers.empty()) {
    for (int number = 1; number <= dataset.GetRasterCount(); ++number) {
      if (std::ranges::count(chosen->alphas, number) == 0) chosen->numbers.push_back(number);
    }
  }
  if (chosen->numbers.empty()) {
    throw UsageError(raster.name(), " has no bands of values",
                     dataset.GetMetadata("SUBDATASETS") != nullptr
                         ? ". Name one of the subdatasets that gdalinfo lists"
                         : "");
  }
  zonal::CellSource source = {raster.name(), {}};
  for (const int number : chosen->numbers) {
    if (number > dataset.GetRasterCount()) {
      throw UsageError(raster.name(), " has ", counted(dataset.GetRasterCount(), "band"),
                       ", so -b cannot name band ", number);
    }
    GDALRasterBand& band = *dataset.GetRasterBand(number);
    if (GDALDataTypeIsComplex(band.GetRasterDataType()) != 0) {
      throw UsageError(raster.name(), ": band ", number, " holds complex numbers. Give their ",
                       "amplitude, as DERIVED_SUBDATASET:AMPLITUDE:", raster.name());
    }
    chosen->meanings.push_back(BandMeaning::of(band));
    source.band_names.emplace_back(band.GetDescription());
    if (source.band_names.size() == 1) band.GetBlockSize(&source.block_width, &source.block_height);
  }
  std::set<std::string> names(source.band_names.begin(), source.band_names.end());
  if (names.contains("") || names.size() < source.band_names.size()) {
    std::ranges::transform(chosen->numbers, source.band_names.begin(),
                           [](int number) { return cat("band_", number); });
  }
  source.open = [chosen] {
    return std::bind_front(&CellReader::read, std::make_shared<CellReader>(chosen));
  };
  return source;
}

}  // namespace spt
