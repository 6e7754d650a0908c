#include "lib/fill/band_reader.h"

#include "lib/gdal/error_trap.h"
#include "lib/raster/types.h"

namespace spt {

BandReader::BandReader(GDALRasterBand& band, std::vector<GDALRasterBand*> masks,
                       std::optional<double> extra_nodata, std::string subject)
    : band_(&band),
      masks_(std::move(masks)),
      own_nodata_(stored_nodata_of(band)),
      subject_(std::move(subject)) {
  if (extra_nodata) extra_nodata_ = as_stored_nodata(band.GetRasterDataType(), *extra_nodata);
}

void BandReader::read_window(GDALRasterBand& band, const RowGroup& group, int left, int right,
                             double* out) const {
  const ErrorTrap trap;
  const CPLErr status = band.RasterIO(GF_Read, left, group.top, right - left, group.rows(), out,
                                      right - left, group.rows(), GDT_Float64, 0, 0, nullptr);
  trap.check(cat(subject_, ": cannot read ", &band == band_ ? "" : "the mask of ", "rows ",
                 group.top, " to ", group.bottom - 1),
             status == CE_None);
}

void BandReader::read(const RowGroup& group, double* out) const {
  read_window(*band_, group, 0, band_->GetXSize(), out);
}

// Reading one band of a pixel-interleaved raster caches the blocks of all.
void BandReader::release(const RowGroup& group) const {
  GDALDataset* dataset = band_->GetDataset();
  if (!group.ends_blocks || dataset == nullptr) return;
  for (GDALRasterBand* band : dataset->GetBands()) band->FlushCache(false);
  for (GDALRasterBand* mask : masks_) mask->FlushCache(false);
}

fill::Runs BandReader::find_missing(bool must_be_exact, const Progress& progress) const {
  const int width = band_->GetXSize();
  const GDALDataType type = band_->GetRasterDataType();
  const bool may_round = must_be_exact && (type == GDT_Int64 || type == GDT_UInt64);
  const double own = own_nodata_.value_or(kNaN);
  const double extra = extra_nodata_.value_or(kNaN);

  fill::Runs missing(width, band_->GetYSize());
  std::vector<double> values;
  std::vector<double> validity;
  const auto is_known = [&](double value) {
    return std::isfinite(value) && value != own && value != extra;
  };
  for_each_row_group(*band_, [&](const RowGroup& group) {
    progress(1.0 * group.top / missing.height());
    values.resize(static_cast<std::size_t>(width) * group.rows());
    read(group, values.data());
    for (GDALRasterBand* mask : masks_) {
      validity.resize(values.size());
      read_window(*mask, group, 0, width, validity.data());
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = validity[i] == 0 ? kNaN : values[i];
    }
    release(group);
    if (may_round && std::ranges::any_of(values, [&](double value) {
          return is_known(value) && std::abs(value) >= 0x1p53;
        })) {
      throw UsageError(subject_,
                       ": it has values from 2^53 up, which no floating-point type keeps exactly. "
                       "Give -ot Float64 to have them rounded");
    }
    for (int y = group.top; y < group.bottom; ++y) {
      const double* row = values.data() + std::ptrdiff_t{y - group.top} * width;
      for (const double* end = row; end != row + width;) {
        const double* start = std::find_if_not(end, row + width, is_known);
        end = std::find_if(start, row + width, is_known);
        missing.add(y, start - row, end - row);
      }
    }
  });
  return missing;
}

void BandReader::read(const fill::Cells& cells, const Progress& progress) const {
  std::vector<double> values;
  for_each_row_group(*band_, [&](const RowGroup& group) {
    progress(1.0 * group.top / cells.runs.height());
    if (const auto runs = cells.runs.rows(group.top, group.bottom); !runs.empty()) {
      const fill::Bounds box = fill::Bounds::of(runs);
      values.resize(box.area());
      read_window(*band_, {box.top, box.bottom, false}, box.left, box.right, values.data());
      for (const fill::Run& run : runs) {
        const std::ptrdiff_t row = std::ptrdiff_t{run.y - box.top} * box.width();
        std::copy_n(values.begin() + row + (run.left - box.left), run.size(), cells.of(run));
      }
    }
    release(group);
  });
}

}  // namespace spt
