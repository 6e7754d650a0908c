#include "core/burn/estimate.h"

#include "core/project/chebyshev.h"

namespace spt::burn {
namespace {

constexpr std::size_t kEstimateSide = 7;
using EstimateSeries = project::ChebyshevSeries<kEstimateSide>;

// Sets how a coordinate becomes u or v, and returns the range over which that runs from -1 to 1.
// `stray` becomes the most by which a residual changes it.
std::optional<Range> choose_variable(const format::PointView& points, bool on_grid,
                                     const Range& stored, double origin, PixelEstimate::Axis& axis,
                                     double& stray) {
  constexpr double kWidening = 1.5;
  const double largest = std::max(-stored.min, stored.max);
  const double step = on_grid ? points.grid.step : 0;
  const double half = std::max({kWidening * stored.size() / 2, largest * 0x1p-20, 4 * step});
  if (!(half > 0x1p-60 && half < 0x1p60)) return std::nullopt;
  axis.centre = stored.centre();
  axis.scale = static_cast<float>((on_grid ? step : 1) / half);
  // One bit more than the residuals have allows for the rounding of the grid's own values.
  stray = std::ldexp(largest, static_cast<int>(on_grid ? points.residual_bits : 0) + 1 - 52) / half;
  if (on_grid) {
    const double steps = std::round(axis.centre * points.grid.scale) - origin;
    if (half > 0x1p30 * step || !(steps >= 0 && steps < 0x1p32)) return std::nullopt;
    axis.centre = format::grid_value(origin + steps, points.grid);
    axis.centre_on_grid = static_cast<std::int32_t>(steps - 0x1p31);
  }
  return Range{axis.centre - half, axis.centre + half};
}

// Fits the cubic to one coordinate's pixel positions at the nodes. `noise` is bound 3 of the
// header. Returns false if the margin is too wide.
bool fit_cubic(const EstimateSeries::Values& pixels, double image_size, double noise, Point stray,
               PixelEstimate::Axis& axis) {
  constexpr double kWidestMargin = 1.0 / 128;
  const double first_pixel = std::floor(pixels[pixels.size() / 2]);
  if (std::abs(first_pixel) + image_size > kMostEstimatedPixel / 2) return false;
  axis.first_pixel = static_cast<std::int32_t>(first_pixel);
  const EstimateSeries series(pixels.data(), first_pixel);
  series.to_powers<PixelEstimate::kDegree>(axis.factors);
  const double left_out =
      series.magnitude([](std::size_t i, std::size_t j) { return i + j > PixelEstimate::kDegree; });
  const double last_degree =
      series.magnitude([](std::size_t i, std::size_t j) { return i + j >= kEstimateSide - 1; });
  if (last_degree > 0x1p-24 * image_size + noise) return false;
  double all_factors = 0;
  for (const float factor : axis.factors) all_factors += std::abs(factor);
  // No power's slope exceeds its degree.
  const double residuals = PixelEstimate::kDegree * all_factors * (stray.x + stray.y);
  // The added 1 is for the subtractions that compare a value with its pixel's middle.
  const double rounding = 16 * 0x1p-24 * (all_factors + 1);
  const double margin = left_out + 16 * last_degree + 8 * noise + residuals + rounding;
  axis.trusted = static_cast<float>(0.5 - margin);
  return margin < kWidestMargin;
}

}  // namespace

std::optional<PixelEstimate> estimate_pixels(const format::PointView& points, const Box& box,
                                             const project::Transformer* to_map,
                                             const Affine& to_pixel, double earth_radius) {
  constexpr std::uint32_t kLeastPoints = 512;
  if (points.count < kLeastPoints || box.empty()) return std::nullopt;
  PixelEstimate estimate{};
  // Coordinates that were computed, and not typed, lie anywhere between the steps of the grid.
  constexpr std::uint32_t kMostResidualBits = 12;
  estimate.on_grid = points.packed && points.residual_bits <= kMostResidualBits;
  Point stray{};
  const auto across =
      choose_variable(points, estimate.on_grid, box.x, points.grid.origin_x, estimate.x, stray.x);
  const auto down =
      choose_variable(points, estimate.on_grid, box.y, points.grid.origin_y, estimate.y, stray.y);
  if (!across || !down) return std::nullopt;

  EstimateSeries::Values x{};
  EstimateSeries::Values y{};
  EstimateSeries::nodes_of({*across, *down}, x.data(), y.data());
  if (to_map != nullptr) (*to_map)(x.data(), y.data(), x.size());
  double largest = to_map != nullptr ? earth_radius : 0;
  Box image;
  for (std::size_t i = 0; i < x.size(); ++i) {
    largest = std::max({largest, std::abs(x[i]), std::abs(y[i])});
    const Point pixel = to_pixel({x[i], y[i]});
    if (!is_finite(pixel)) return std::nullopt;
    image.add(pixel);
    x[i] = pixel.x;
    y[i] = pixel.y;
  }
  const Affine& a = to_pixel;
  const double noise =
      0x1p-42 * (std::abs(a.x0) + std::abs(a.y0) +
                 largest * (std::abs(a.xx) + std::abs(a.xy) + std::abs(a.yx) + std::abs(a.yy)));
  const double size = std::max(image.x.size(), image.y.size());
  if (!fit_cubic(x, size, noise, stray, estimate.x) ||
      !fit_cubic(y, size, noise, stray, estimate.y))
    return std::nullopt;
  return estimate;
}

}  // namespace spt::burn
