#include "core/project/transformer.h"

#include <array>
#include <vector>

#include "core/project/atlas.h"

namespace spt::project {

Transformer without_heights(HeightTransformer transform) {
  return [all = std::move(transform)](double* x, double* y, std::size_t count) {
    all(x, y, nullptr, count);
  };
}

void transform_each(const HeightTransformer& transform, std::span<Point> points,
                    std::span<double> z) {
  constexpr std::size_t kBatch = 1024;
  std::array<double, kBatch> x{};
  std::array<double, kBatch> y{};
  for (std::size_t first = 0; first < points.size(); first += kBatch) {
    const auto part = points.subspan(first, std::min(kBatch, points.size() - first));
    std::ranges::transform(part, x.begin(), &Point::x);
    std::ranges::transform(part, y.begin(), &Point::y);
    transform(x.data(), y.data(), z.empty() ? nullptr : &z[first], part.size());
    for (std::size_t i = 0; i < part.size(); ++i) part[i] = {x[i], y[i]};
  }
}

void transform_each(const Transformer& transform, std::span<Point> points) {
  transform_each([&](double* x, double* y, double*, std::size_t n) { transform(x, y, n); }, points,
                 {});
}

HeightTransformer Transformation::make_height_transformer() const {
  if (atlas) return Atlas::make_transformer(atlas);
  if (kind == Kind::proj) return borrow_from_proj();
  return [steps = pipeline](double* x, double* y, double* /*z*/, std::size_t count) {
    transform_points(steps, x, y, count);
  };
}

Transformer Transformation::make_transformer() const {
  return without_heights(make_height_transformer());
}

Transformer Transformation::make_sampler() const {
  return atlas ? without_heights(borrow_from_proj()) : make_transformer();
}

SampledImage sample_image(const Box& box, const Transformer& transform, int side) {
  const auto n = static_cast<std::size_t>(side);
  std::vector<double> coordinates(2 * n * n);
  double* x = coordinates.data();
  double* y = x + n * n;
  for (std::size_t row = 0; row < n; ++row) {
    for (std::size_t column = 0; column < n; ++column) {
      x[row * n + column] =
          std::lerp(box.x.min, box.x.max, static_cast<double>(column) / (side - 1));
      y[row * n + column] = std::lerp(box.y.min, box.y.max, static_cast<double>(row) / (side - 1));
    }
  }
  transform(x, y, n * n);

  SampledImage out;
  Box& image = out.samples;
  double bend = 0;
  const auto note_bend = [&](std::size_t i, std::size_t step) {
    bend = std::max({bend, std::abs(x[i - step] - 2 * x[i] + x[i + step]),
                     std::abs(y[i - step] - 2 * y[i] + y[i + step])});
  };
  for (std::size_t i = 0; i < n * n; ++i) {
    if (!is_finite({x[i], y[i]})) {
      ++out.failures;
      continue;
    }
    image.add(Point{x[i], y[i]});
    if (i % n > 0 && i % n + 1 < n) note_bend(i, 1);
    if (i >= n && i + n < n * n) note_bend(i, n);
  }
  const double rounding =
      0x1p-44 * std::max({-image.x.min, image.x.max, -image.y.min, image.y.max});
  const double spacing = std::max(image.x.size(), image.y.size()) / (side - 1);
  if (out.failures > 0 || bend > spacing / 2 + rounding) return out;
  // A smooth map strays from its samples by an eighth of the second difference along each axis.
  out.whole = image.padded(bend + rounding);
  return out;
}

}  // namespace spt::project
