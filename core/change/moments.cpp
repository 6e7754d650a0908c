#include "core/change/moments.h"

#include <algorithm>
#include <cmath>

namespace spt::change {

Moments::Moments(std::size_t variables)
    : origin_(variables), offset_(variables), products_(place(variables, 0)), step_(variables) {}

void Moments::merge(const Moments& other) {
  if (other.weight_ == 0) return;
  add(
      other.origin_.data(), other.weight_, [&](std::size_t i) { return other.offset_[i]; },
      [&](std::size_t i, std::size_t j, double) { return other.products_[place(i, j)]; });
}

std::vector<double> Moments::means() const {
  std::vector<double> out(variables());
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = mean(i);
  return out;
}

bool Moments::is_finite() const {
  return std::isfinite(weight_) &&
         std::ranges::all_of(products_, [](double product) { return std::isfinite(product); });
}

double Moments::change_since(const Moments& earlier) const {
  const double rescale = earlier.weight_ / weight_;
  std::vector<double> scales(variables());
  double greatest = 0;
  for (std::size_t i = 0; i < variables(); ++i) {
    const double spread = earlier.products_[place(i, i)];
    if (!(spread > 0) && products_[place(i, i)] > 0) return HUGE_VAL;
    scales[i] = spread > 0 ? 1 / std::sqrt(spread) : 0;
    for (std::size_t j = 0; j <= i; ++j) {
      const double change = products_[place(i, j)] * rescale - earlier.products_[place(i, j)];
      greatest = std::max(greatest, std::abs(change) * scales[i] * scales[j]);
    }
  }
  return greatest;
}

}  // namespace spt::change
