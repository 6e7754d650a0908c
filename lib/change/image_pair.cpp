#include "lib/change/image_pair.h"

#include <cfloat>
#include <cmath>

#include "core/change/chi_square.h"
#include "lib/change/grid_check.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/raster/input.h"
#include "lib/raster/types.h"

namespace spt {
namespace {

// In the order of change::PixelType.
constexpr std::array kPanelTypes = {GDT_Byte, GDT_UInt16, GDT_Int16, GDT_Float32, GDT_Float64};

template <typename Value>
void clear_where_missing(Value* values, std::size_t count, double nodata, bool is_real,
                         std::uint8_t bit, std::uint8_t* __restrict validity) {
  using Limits = std::numeric_limits<Value>;
  const auto keep = static_cast<std::uint8_t>(~bit);
  if constexpr (std::is_floating_point_v<Value>) {
    // In a band of reals, GDAL's masks take what is this near for nodata too.
    const auto missing = static_cast<Value>(std::abs(nodata) <= Limits::max() ? nodata : NAN);
    const Value margin = is_real ? std::abs(missing) * (4 * FLT_EPSILON) : 0;
    for (std::size_t n = 0; n < count; ++n)
      validity[n] &= values[n] * 0 != 0 || std::abs(values[n] - missing) <= margin ? keep : 0xFF;
  } else if (nodata >= Limits::lowest() && nodata <= Limits::max() &&
             static_cast<Value>(nodata) == nodata) {
    const auto missing = static_cast<Value>(nodata);
    for (std::size_t n = 0; n < count; ++n) validity[n] &= values[n] == missing ? keep : 0xFF;
  }
}

template <typename Value>
void zero_where_cleared(Value* values, std::size_t count, std::uint8_t bit,
                        const std::uint8_t* validity) {
  for (std::size_t n = 0; n < count; ++n) values[n] = (validity[n] & bit) != 0 ? values[n] : 0;
}

// Two burns with -by FIELD have bands only for the classes that each source has.
void warn_of_other_classes(const Image& before, const Image& after) {
  const std::vector<std::string> first = before.band_names();
  const std::vector<std::string> second = after.band_names();
  const auto is_shared = [&](const std::string& name) {
    return !name.empty() && std::ranges::count(second, name) > 0;
  };
  if (first == second || std::ranges::none_of(first, is_shared)) return;
  warn(before.name(), " has the bands ", join(first, ","), " but ", after.name(), " has ",
       join(second, ","),
       ". What only one's bands show can be missed. If they are classes from gdal_gpu_burn, ",
       "burn both with the same -by FIELD=VALUE,VALUE...");
}

}  // namespace

Image::Image(const DatasetRef& source, std::vector<int> chosen, std::mutex& caller_turn)
    : SharedRaster(source, caller_turn), alpha_bands_(alpha_bands_of(dataset())) {
  std::erase_if(alpha_bands_, [&](int number) { return std::ranges::count(chosen, number) > 0; });
  if (chosen.empty()) {
    for (GDALRasterBand* band : dataset().GetBands()) chosen.push_back(band->GetBand());
  }
  has_fractions_ = std::vector<std::atomic<bool>>(chosen.size());
  for (const int number : chosen) {
    refuse_if(number > dataset().GetRasterCount(),
              cat(name(), ": there is no band ", number, " for -b. It has ",
                  counted(dataset().GetRasterCount(), "band")));
    refuse_if(std::ranges::count(bands_, number) > 0,
              cat(name(), ": -b names band ", number, " twice"));
    GDALRasterBand& band = *dataset().GetRasterBand(number);
    if (std::ranges::count(alpha_bands_, number) > 0) continue;
    if (band.GetColorTable() != nullptr) {
      warn(name(), ": band ", number, " has a colour table, and its indices are compared. ",
           "To compare the colours, use gdal_translate -expand rgb");
    }
    const GDALDataType type = band.GetRasterDataType();
    if (GDALDataTypeIsComplex(type) != 0) {
      throw UsageError(name(), ": band ", number, " holds complex numbers. Give their amplitude, ",
                       "as DERIVED_SUBDATASET:AMPLITUDE:", name());
    }
    const int mask = band.GetMaskFlags();
    const bool is_shared = (mask & GMF_PER_DATASET) != 0;
    if (has_own_mask(band) &&
        (!is_shared || masked_bands_.empty() ||
         dataset().GetRasterBand(masked_bands_.back())->GetMaskFlags() != mask)) {
      masked_bands_.push_back(number);
    }
    type_ = bands_.empty() ? type : GDALDataTypeUnion(type_, type);
    if (bands_.empty()) band.GetBlockSize(&block_width_, &block_height_);
    bands_.push_back(number);
    nodata_.push_back(stored_nodata_of(band).value_or(NAN));
  }
  if (bands_.empty()) {
    throw UsageError(name(), " has no bands to compare",
                     dataset().GetMetadata("SUBDATASETS") != nullptr
                         ? ". Name one of the subdatasets that gdalinfo lists"
                         : "");
  }
  if (bands_.size() > change::kMostDegrees) {
    throw UsageError(name(), " has ", bands_.size(), " bands, and the limit is ",
                     change::kMostDegrees, ". Choose some with -b");
  }
}

std::vector<std::string> Image::band_names() const {
  std::vector<std::string> names;
  names.reserve(bands_.size());
  for (const int number : bands_)
    names.emplace_back(dataset().GetRasterBand(number)->GetDescription());
  return names;
}

void Image::read_rows(GDALDataset& handle, const Window& rows, const change::PanelLayout& layout,
                      std::uint8_t bit, std::uint8_t* values, std::uint8_t* validity) {
  const ErrorTrap trap;
  const auto check = [&](CPLErr status) {
    if (status == CE_None) return;
    trap.check(cat(name(), ": cannot read rows ", rows.top, " to ", rows.bottom - 1), false);
  };
  const int width = rows.width();
  const int height = rows.height();
  check(handle.RasterIO(GF_Read, rows.left, rows.top, width, height, values, width, height,
                        kPanelTypes[static_cast<std::size_t>(layout.type)],
                        static_cast<int>(bands_.size()), bands_.data(), 0, 0,
                        static_cast<GSpacing>(layout.plane_offset(1)), nullptr));
  std::vector<std::uint8_t> mask;
  const auto apply_mask = [&](GDALRasterBand& band) {
    mask.resize(rows.area());
    check(band.RasterIO(GF_Read, rows.left, rows.top, width, height, mask.data(), width, height,
                        GDT_Byte, 0, 0, nullptr));
    clear_where_missing(mask.data(), mask.size(), 0, false, bit, validity);
  };
  for (const int number : alpha_bands_) apply_mask(*handle.GetRasterBand(number));
  for (const int number : masked_bands_) apply_mask(*handle.GetRasterBand(number)->GetMaskBand());

  change::with_type(layout.type, [&](auto zero) {
    auto* planes = reinterpret_cast<decltype(zero)*>(values);
    for (std::size_t i = 0; i < bands_.size(); ++i)
      clear_where_missing(planes + i * layout.plane_pixels, rows.area(), nodata_[i],
                          GDALDataTypeIsFloating(type_) != 0, bit, validity);
    if constexpr (std::is_floating_point_v<decltype(zero)>) {
      for (std::size_t i = 0; i < bands_.size(); ++i) {
        auto* plane = planes + i * layout.plane_pixels;
        zero_where_cleared(plane, rows.area(), bit, validity);
        const auto is_fraction = [](auto value) { return std::trunc(value) != value; };
        if (!has_fractions_[i] && std::any_of(plane, plane + rows.area(), is_fraction))
          has_fractions_[i] = true;
      }
    }
  });
}

void Image::read(const Window& window, const change::PanelLayout& layout, std::size_t first_plane,
                 std::uint8_t bit, std::uint8_t* panel) {
  // A few blocks at a time, which leave GDAL's cache at once: nobody will ask for them again.
  constexpr std::size_t kPixelsAtOnce = 131072;
  const auto step = static_cast<std::int64_t>(
      round_up<std::size_t>(divide_up<std::size_t>(kPixelsAtOnce, window.width()), block_height_));
  const std::shared_ptr<GDALDataset> handle = borrow();
  for (Window rows = window; rows.top < window.bottom; rows.top = rows.bottom) {
    rows.bottom =
        static_cast<int>(std::min<std::int64_t>((rows.top / step + 1) * step, window.bottom));
    const std::size_t first = static_cast<std::size_t>(rows.top - window.top) * window.width();
    read_rows(*handle, rows, layout, bit,
              panel + layout.plane_offset(first_plane) + first * layout.value_bytes,
              panel + layout.validity_offset() + first);
    const bool ends_blocks =
        rows.bottom % block_height_ == 0 || rows.bottom == handle->GetRasterYSize();
    if (is_callers() || !ends_blocks) continue;
    for (GDALRasterBand* band : handle->GetBands()) band->FlushCache();
    for (const int number : masked_bands_)
      handle->GetRasterBand(number)->GetMaskBand()->FlushCache();
  }
}

ImagePair::ImagePair(const ChangeOptions& options)
    : before_(options.before, options.before_bands.empty() ? options.bands : options.before_bands,
              caller_turn_),
      after_(options.after, options.after_bands.empty() ? options.bands : options.after_bands,
             caller_turn_),
      place_(Georeference::of(
          (is_placed(before_.dataset()) || !is_placed(after_.dataset()) ? before_ : after_)
              .dataset())) {
  require_one_grid(before_, after_);
  for (const Image* image : {&before_, &after_}) {
    if (!place_.crs) place_.crs = copy_crs(image->dataset().GetSpatialRef());
  }
  if (open_mask(options.mask, before_.dataset()) && open_mask(options.mask, after_.dataset()))
    mask_.emplace(options.mask, caller_turn_);
  warn_of_other_classes(before_, after_);
}

std::vector<bool> ImagePair::whole_variables() const {
  std::vector<bool> whole;
  for (const Image* image : {&before_, &after_}) {
    for (std::size_t i = 0; i < image->bands().size(); ++i)
      whole.push_back(!image->has_fractions(i));
  }
  return whole;
}

change::PanelLayout ImagePair::layout_for(std::size_t pixels) const {
  const GDALDataType needed = GDALDataTypeUnion(before_.type(), after_.type());
  std::size_t type = 0;
  while (type + 1 < kPanelTypes.size() &&
         GDALDataTypeUnion(needed, kPanelTypes[type]) != kPanelTypes[type]) {
    ++type;
  }
  // The odd 64 keep the planes from sharing the sets of a cache.
  return {static_cast<change::PixelType>(type),
          static_cast<std::size_t>(GDALGetDataTypeSizeBytes(kPanelTypes[type])),
          x_count() + y_count(), round_up<std::size_t>(pixels, 128) + 64};
}

void ImagePair::read(const Window& window, const change::PanelLayout& layout, std::uint8_t* panel) {
  std::fill_n(panel + layout.validity_offset(), window.area(), change::kValid);
  before_.read(window, layout, 0, change::kValidBefore, panel);
  after_.read(window, layout, x_count(), change::kValidAfter, panel);
  if (!mask_) return;
  // -normalize still gives the masked pixels a value, so they stay valid in the second image.
  const std::shared_ptr<GDALDataset> handle = mask_->borrow();
  GDALRasterBand& band = *handle->GetRasterBand(1);
  std::vector<float> cells(window.area());
  const ErrorTrap trap;
  const CPLErr status =
      band.RasterIO(GF_Read, window.left, window.top, window.width(), window.height(), cells.data(),
                    window.width(), window.height(), GDT_Float32, 0, 0, nullptr);
  trap.check(cat(mask_->name(), ": cannot read rows ", window.top, " to ", window.bottom - 1),
             status == CE_None);
  if (!mask_->is_callers()) band.FlushCache();
  clear_where_missing(cells.data(), cells.size(), 0, false, change::kValidBefore,
                      panel + layout.validity_offset());
}

}  // namespace spt
