#include "core/change/robust_start.h"

#include <algorithm>
#include <cmath>

namespace spt::change {
namespace {

double middle_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// The half that is nearest to the bands' medians, in units of their median deviations.
PixelSample core_of(const PixelSample& sample) {
  std::vector<double> distances(sample.size());
  std::vector<double> band(sample.size());
  for (std::size_t i = 0; i < sample.variables; ++i) {
    for (std::size_t n = 0; n < band.size(); ++n) band[n] = sample[n][i];
    const double centre = middle_of(band);
    for (double& value : band) value = std::abs(value - centre);
    const double spread = middle_of(band);
    for (std::size_t n = 0; spread > 0 && n < band.size(); ++n)
      distances[n] += band[n] / spread * (band[n] / spread);
  }
  const double farthest = middle_of(distances);
  PixelSample core = {sample.variables};
  for (std::size_t n = 0; n < sample.size(); ++n) {
    if (distances[n] <= farthest)
      core.values.insert(core.values.end(), sample[n].begin(), sample[n].end());
  }
  return core;
}

// Sums a sample as the pixels of one panel are summed.
PixelPass pass_over(const PixelSample& sample) {
  const PanelLayout layout = {PixelType::float64, sizeof(double), sample.variables,
                              round_up<std::size_t>(sample.size(), 64)};
  const std::shared_ptr<PixelBackend> backend = make_cpu_pixels(layout, 1, 1);
  backend->load(0, 0, [&](std::uint8_t* panel) {
    for (std::size_t n = 0; n < sample.size(); ++n) {
      for (std::size_t i = 0; i < sample.variables; ++i)
        reinterpret_cast<double*>(panel + layout.plane_offset(i))[n] = sample[n][i];
    }
    std::fill_n(panel + layout.validity_offset(), sample.size(), kValid);
  });
  const Piece piece = {
      0, 0, static_cast<std::uint32_t>(std::min<std::size_t>(sample.size(), kPiecePixels))};
  return [=, shape = PieceSums{sample.variables}](const Weighting& weighting) {
    std::vector<double> sums(shape.size());
    backend->sum({&piece, 1}, weighting, sums.data());
    Moments moments(shape.variables);
    moments.add_sums(sums.data(),
                     [&](std::size_t i, std::size_t j) { return sums[shape.place(i, j)]; });
    return moments;
  };
}

// Twice what one image tells of the other, in nats.
double closeness_of(const MadFit& fit) {
  double sum = 0;
  for (const double variance : fit.variances) sum -= std::log(variance / 2);
  return sum;
}

}  // namespace

std::optional<Moments> robust_start(const PixelSample& sample, std::size_t x_count,
                                    const std::vector<bool>& is_whole) {
  constexpr std::size_t kPixelsForAVariable = 40;
  constexpr double kClearly = 0.2;
  if (sample.size() < kPixelsForAVariable * sample.variables) return std::nullopt;
  const PixelPass pass = pass_over(sample);
  const Moments plain = pass({});
  const MadSettings settings = {.most_iterations = 20};
  const MadFit usual = fit_mad(plain, x_count, is_whole, settings, pass);
  const MadFit robust =
      fit_mad(plain, x_count, is_whole, settings, pass, pass_over(core_of(sample))({}));
  if (robust.canonical.rank() < usual.canonical.rank() ||
      !(closeness_of(robust) > closeness_of(usual) + kClearly))
    return std::nullopt;
  return pass({&robust.model});
}

}  // namespace spt::change
