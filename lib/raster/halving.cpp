#include "lib/raster/halving.h"

#include <cfloat>
#include <cmath>
#include <cstring>
#include <ranges>

#include "lib/raster/types.h"

namespace spt {
namespace {

// One side of an image. Positions are in pixels of the full side, and are computed in GDAL's order
// of operations, which decides ties.
class HalvedSide {
 public:
  explicit HalvedSide(int size) : ratio_(static_cast<double>(size) / (size >> 1)), odd_(size % 2) {}

  /// How many pixels an overview's pixel touches.
  int span() const { return 2 + odd_; }
  /// Whether the nearest pixel is 2i + 1 rather than 2i, as from the middle of an odd side on.
  bool is_shifted(int i) const { return static_cast<int>(std::floor(0.5 + i * ratio_)) > 2 * i; }
  /// The share of pixel 2i + k that pixel i covers.
  double weight(int i, int k) const {
    return k == 0 ? 1 - (i * ratio_ - 2 * i) : k == 1 ? 1 : 1 - (2 * i + 3 - (i + 1) * ratio_);
  }

 private:
  double ratio_;
  int odd_;
};

// With a constant size the compiler makes vector code of this.
void copy_alternate_pixels(const std::uint8_t* __restrict from, std::uint8_t* __restrict to,
                           std::size_t count, auto bytes) {
  for (std::size_t i = 0; i < count; ++i) std::memcpy(to + i * bytes, from + 2 * i * bytes, bytes);
}

void take_alternate_pixels(const std::uint8_t* from, std::uint8_t* to, std::size_t count,
                           std::size_t bytes) {
  switch (bytes) {
    case 1:
      return copy_alternate_pixels(from, to, count, std::integral_constant<std::size_t, 1>());
    case 2:
      return copy_alternate_pixels(from, to, count, std::integral_constant<std::size_t, 2>());
    case 4:
      return copy_alternate_pixels(from, to, count, std::integral_constant<std::size_t, 4>());
    case 8:
      return copy_alternate_pixels(from, to, count, std::integral_constant<std::size_t, 8>());
    default:
      return copy_alternate_pixels(from, to, count, bytes);
  }
}

// Averages one band of one row of the overview at a time, in doubles.
class RowAverager {
 public:
  RowAverager(const Halving& halving, std::optional<double> nodata)
      : halving_(halving),
        across_(halving.from.width),
        down_(halving.from.height),
        count_(halving.part.width()),
        nodata_(nodata),
        values_(2 * count_ + 1),
        is_valid_(values_.size()),
        sums_(count_),
        areas_(count_) {
    for (std::size_t i = 0; i < count_; ++i) {
      const int x = halving.part.left + static_cast<int>(i);
      first_weights_.push_back(across_.weight(x, 0));
      last_weights_.push_back(across_.span() == 3 ? across_.weight(x, 2) : 0);
    }
    // Wide cells are divided before they are added, so that the sum cannot overflow.
    if (!nodata && !is_small_unsigned_) divisor_ = across_.span() * down_.span();
  }

  /// Whether all that row `y` of the overview covers is blank.
  bool is_blank(int y, const TileCodec& codec) const {
    return std::ranges::all_of(std::views::iota(0, down_.span()), [&](int k) {
      return codec.is_blank({row_of(y, k, 0), halving_.from.row_bytes()}) &&
             codec.is_blank({row_of(y, k, 1), halving_.from.pixel_bytes()});
    });
  }

  void average(int y, int sample) {
    std::ranges::fill(sums_, 0);
    std::ranges::fill(areas_, 0);
    double height = 0;
    for (int k = 0; k < down_.span(); ++k) {
      const double weight = down_.weight(y, k);
      load(y, k, sample);
      add_row(values_, weight, sums_);
      if (nodata_) add_row(is_valid_, weight, areas_);
      height += weight;
    }
    if (!nodata_) {
      for (std::size_t i = 0; i < count_; ++i)
        areas_[i] = (first_weights_[i] + 1 + last_weights_[i]) * height;
    }
    for (std::size_t i = 0; i < count_; ++i) sums_[i] = divisor_ * (sums_[i] / areas_[i]);
    if (nodata_) {
      for (std::size_t i = 0; i < count_; ++i)
        sums_[i] = areas_[i] > 0 ? apart_from_nodata(sums_[i]) : *nodata_;
    }
    const TileGrid& grid = halving_.from;
    std::uint8_t* row = halving_.result + (y - halving_.part.top) * grid.row_bytes();
    GDALCopyWords(sums_.data(), GDT_Float64, sizeof(double), row + sample * grid.cell_bytes(),
                  type_, static_cast<int>(grid.pixel_bytes()), static_cast<int>(count_));
  }

 private:
  // Row 2y + k of the full image, in the tile or in the one to its right.
  const std::uint8_t* row_of(int y, int k, int tile) const {
    const int row = 2 * (y - halving_.part.top) + k;
    const int height = halving_.from.tile_height;
    return halving_.tiles[row / height][tile] + row % height * halving_.from.row_bytes();
  }

  // Nodata becomes zero.
  void load(int y, int k, int sample) {
    const TileGrid& grid = halving_.from;
    const auto convert = [&](int tile, std::size_t first, std::size_t count) {
      GDALCopyWords(row_of(y, k, tile) + sample * grid.cell_bytes(), type_,
                    static_cast<int>(grid.pixel_bytes()), &values_[first], GDT_Float64,
                    sizeof(double), static_cast<int>(count));
    };
    const std::size_t wanted = 2 * count_ + across_.span() - 2;
    const std::size_t own = std::min<std::size_t>(wanted, grid.tile_width);
    convert(0, 0, own);
    if (own < wanted) convert(1, own, 1);
    if (const double share = 1 / divisor_; share != 1) {
      for (std::size_t i = 0; i < wanted; ++i) values_[i] *= share;
    }
    const auto mask = [&](auto is_data) {
      for (std::size_t i = 0; i < wanted; ++i) is_valid_[i] = is_data(values_[i]) ? 1 : 0;
      for (std::size_t i = 0; i < wanted; ++i) values_[i] = is_data(values_[i]) ? values_[i] : 0;
    };
    if (nodata_ && std::isnan(*nodata_)) {
      mask([](double value) { return !std::isnan(value); });
    } else if (nodata_) {
      mask([nodata = *nodata_](double value) { return value != nodata; });
    }
  }

  void add_row(const std::vector<double>& row, double weight, std::vector<double>& totals) const {
    if (across_.span() == 2) {
      for (std::size_t i = 0; i < count_; ++i) totals[i] += (row[2 * i] + row[2 * i + 1]) * weight;
      return;
    }
    for (std::size_t i = 0; i < count_; ++i) {
      totals[i] +=
          (row[2 * i] * first_weights_[i] + row[2 * i + 1] + row[2 * i + 2] * last_weights_[i]) *
          weight;
    }
  }

  // A mean of data that equals nodata gets the type's next value. GDAL compares after rounding for
  // Byte and UInt16, and before it for the other integers.
  double apart_from_nodata(double mean) const {
    const double nodata = *nodata_;
    const double compared = is_small_unsigned_      ? std::floor(mean + 0.5)
                            : is_averaged_as_float_ ? static_cast<float>(mean)
                                                    : mean;
    if (compared != nodata) return mean;
    if (type_ == GDT_Float32)
      return std::nextafter(static_cast<float>(nodata), nodata < FLT_MAX ? FLT_MAX : 0.0F);
    if (type_ == GDT_Float64) return std::nextafter(nodata, nodata < DBL_MAX ? DBL_MAX : 0.0);
    return holds_exactly(type_, nodata + 1) ? nodata + 1 : nodata - 1;
  }

  const Halving& halving_;
  GDALDataType type_ = halving_.from.type;
  bool is_small_unsigned_ = type_ == GDT_Byte || type_ == GDT_UInt16;
  bool is_averaged_as_float_ = type_ == GDT_Float32 || halving_.from.cell_bytes() <= 2;
  HalvedSide across_;
  HalvedSide down_;
  std::size_t count_;  ///< Of pixels in a row of the result.
  std::optional<double> nodata_;
  double divisor_ = 1;
  std::vector<double> first_weights_;
  std::vector<double> last_weights_;
  std::vector<double> values_;    ///< Of one row of the full image.
  std::vector<double> is_valid_;  ///< 1 or 0 for each of those.
  std::vector<double> sums_;
  std::vector<double> areas_;
};

}  // namespace

void halve_by_nearest(const Halving& halving) {
  const HalvedSide across(halving.from.width);
  const HalvedSide down(halving.from.height);
  const Window& part = halving.part;
  const auto columns = std::views::iota(part.left, part.right);
  const std::size_t unshifted =
      std::ranges::partition_point(columns, [&](int x) { return !across.is_shifted(x); }) -
      columns.begin();
  const std::size_t pixel = halving.from.pixel_bytes();
  const std::size_t row = halving.from.row_bytes();
  for (int y = 0; y < part.height(); ++y) {
    const std::uint8_t* from =
        halving.tiles[0][0] + (2 * y + (down.is_shifted(part.top + y) ? 1 : 0)) * row;
    std::uint8_t* to = halving.result + y * row;
    take_alternate_pixels(from, to, unshifted, pixel);
    take_alternate_pixels(from + (2 * unshifted + 1) * pixel, to + unshifted * pixel,
                          part.width() - unshifted, pixel);
  }
}

void halve_by_average(const Halving& halving, const TileCodec& codec,
                      std::optional<double> nodata) {
  RowAverager averager(halving, nodata);
  for (int y = halving.part.top; y < halving.part.bottom; ++y) {
    if (averager.is_blank(y, codec)) continue;
    for (int sample = 0; sample < halving.from.samples; ++sample) averager.average(y, sample);
  }
}

}  // namespace spt
