#include "core/change/mad.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

namespace spt::change {
namespace {

// Adds a row of zeros, and returns it.
double* add_row(MadModel& model, double precision) {
  model.precisions.push_back(precision);
  model.coefficients.resize(model.precisions.size() * model.means.size());
  return &model.coefficients[model.coefficients.size() - model.means.size()];
}

void fill_last_group(MadModel& model) {
  while (model.precisions.size() % MadModel::kGroup != 0) add_row(model, 0);
}

std::vector<std::size_t> find_lone_variables(const Moments& plain, std::size_t x_count,
                                             const PixelPass& pass) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; plain.variables() == 2 * x_count && i < plain.variables(); ++i) {
    const std::size_t twin = (i + x_count) % plain.variables();
    if (plain.covariance(twin, twin) > 0 || !(plain.covariance(i, i) > 0)) continue;
    // Under this model, only pixels with the twin's value are unchanged.
    MadModel equality = {1, 0, plain.means(), {}, {}};
    equality.means[i] = plain.mean(twin);
    add_row(equality, 1 / kLeastVariance)[i] = 1 / std::sqrt(plain.covariance(i, i));
    fill_last_group(equality);
    if (pass({&equality, 0.5}).weight() > plain.weight() / 2) found.push_back(i);
  }
  return found;
}

// The moments of the pixels that are the same in both images, if most are. Reweighting alone can
// take a large patch with one offset for noise.
std::optional<Moments> identical_majority(const Moments& plain, std::size_t x_count,
                                          const PixelPass& pass) {
  if (plain.variables() != 2 * x_count) return std::nullopt;
  MadModel equality = {1, 0, plain.means(), {}, {}};
  for (std::size_t x = 0, y = x_count; x < x_count; ++x, ++y) {
    const double variances = plain.covariance(x, x) + plain.covariance(y, y);
    if (!(plain.covariance(x, x) > 0 && plain.covariance(y, y) > 0)) continue;
    // A difference that is mostly zero has a mean below its standard deviation.
    const double difference = plain.mean(x) - plain.mean(y);
    if (difference * difference > std::max(variances - 2 * plain.covariance(x, y), 0.0))
      return std::nullopt;
    equality.means[y] = equality.means[x];
    double* row = add_row(equality, 1 / kLeastVariance);
    row[x] = 1 / std::sqrt(variances);
    row[y] = -row[x];
  }
  if (equality.precisions.empty()) return std::nullopt;
  fill_last_group(equality);
  Moments same = pass({&equality, 0.5});
  if (same.weight() <= plain.weight() / 2) return std::nullopt;
  return same;
}

bool varies_in_every_band(const Moments& same, const Moments& plain, std::size_t x_count) {
  for (std::size_t x = 0, y = x_count; x < x_count; ++x, ++y) {
    const double variance = std::min(plain.covariance(x, x), plain.covariance(y, y));
    if (same.covariance(x, x) < kLeastVariance * variance) return false;
  }
  return true;
}

// The most variance that rounding can have added to each variable: half a step, squared. Where the
// noise is below one step, reweighting would otherwise settle on the pixels whose difference is
// exactly the same, and flag all others. A variable that hardly spans a step, such as a class's
// flag, is no rounded quantity.
std::vector<double> rounding_variances(const Moments& plain, const std::vector<bool>& is_whole) {
  constexpr double kLeastRoundedVariance = 4;
  std::vector<double> variances(plain.variables());
  for (std::size_t i = 0; i < variances.size(); ++i)
    variances[i] = is_whole[i] && plain.covariance(i, i) >= kLeastRoundedVariance ? 0.25 : 0;
  return variances;
}

// `rounding` may be empty.
MadFit fit_once(const Moments& moments, std::size_t x_count,
                const std::vector<std::size_t>& lone_variables, bool corrects,
                const std::vector<double>& rounding) {
  MadFit fit;
  fit.canonical = solve_cca(moments, x_count);
  fit.lone_variables = lone_variables;
  const Canonical& canonical = fit.canonical;
  const std::size_t y_count = moments.variables() - x_count;
  MadModel& model = fit.model;
  model.variates = canonical.rank();
  model.degrees = std::max(1, static_cast<int>(canonical.rank()));
  model.means = canonical.means;
  const double shrunk = corrects ? shrinkage(model.degrees) : 1;
  for (std::size_t k = 0; k < canonical.rank(); ++k) {
    double* row = add_row(model, 0);
    for (std::size_t i = 0; i < x_count; ++i) row[i] = canonical.x_vectors[k * x_count + i];
    for (std::size_t i = 0; i < y_count; ++i)
      row[x_count + i] = -canonical.y_vectors[k * y_count + i];
    double least = kLeastVariance / shrunk;
    for (std::size_t i = 0; i < rounding.size(); ++i) least += row[i] * row[i] * rounding[i];
    fit.variances.push_back(std::max(2 * (1 - canonical.correlations[k]) / shrunk, least));
    model.precisions.back() = 1 / fit.variances.back();
  }
  for (const std::size_t i : lone_variables) {
    const double variance = moments.covariance(i, i);
    add_row(model, variance > 0 ? 1 / variance : 0)[i] = 1;
  }
  fill_last_group(model);
  return fit;
}

bool has_settled(const MadModel& model, const MadModel& earlier) {
  return std::ranges::equal(model.precisions, earlier.precisions, [](double now, double before) {
    return std::abs(now - before) <= kVarianceTolerance * now;
  });
}

}  // namespace

// P(X < Y) is the incomplete beta function I(1/2; a + 1, a) with a = degrees / 2. As I(1/2; a, a)
// is 1/2, its recurrence gives 2 P(X < Y) = 1 - Gamma(a + 1/2) / (sqrt(pi) Gamma(a + 1)).
double shrinkage(int degrees) {
  double lost = degrees % 2 == 1 ? 2 / std::numbers::pi : 1;
  for (int k = degrees % 2; k < degrees; k += 2) lost *= (k + 1.0) / (k + 2);
  return 1 - lost;
}

MadFit fit_mad(const Moments& plain, std::size_t x_count, const std::vector<bool>& is_whole,
               const MadSettings& settings, const PixelPass& pass,
               const std::optional<Moments>& start) {
  MadFit fit = fit_once(plain, x_count, find_lone_variables(plain, x_count, pass), false, {});
  fit.iterations = 1;
  fit.converged = fit.model.precisions.empty();
  std::vector<double> rounding;
  if (!settings.textbook) rounding = rounding_variances(plain, is_whole);
  while (!fit.converged && fit.iterations < settings.most_iterations) {
    const auto fit_to = [&](const Moments& moments) {
      return fit_once(moments, x_count, fit.lone_variables, !settings.textbook, rounding);
    };
    std::optional<Moments> same;
    if (fit.iterations == 1 && !settings.textbook) same = identical_majority(plain, x_count, pass);
    if (same) rounding.clear();  // A copy has the same rounding, so none shows in the difference.
    if (same && !varies_in_every_band(*same, plain, x_count)) same.reset();
    const std::optional<Moments>& given = same || fit.iterations > 1 ? same : start;
    MadFit next = given ? fit_to(*given) : MadFit();
    if (!given || next.canonical.rank() < fit.canonical.rank()) next = fit_to(pass({&fit.model}));
    if (next.canonical.rank() < fit.canonical.rank()) break;
    next.iterations = fit.iterations + 1;
    next.converged = has_settled(next.model, fit.model);
    fit = std::move(next);
  }
  return fit;
}

Line orthogonal_regression(const Moments& moments, std::size_t from, std::size_t to) {
  const double shared = moments.covariance(from, to);
  const double excess = (moments.covariance(to, to) - moments.covariance(from, from)) / 2;
  Line line;
  if (shared != 0) {
    // Two forms of one root, each where it does not cancel.
    const double radius = std::hypot(excess, shared);
    line.gain = excess > 0 ? (radius + excess) / shared : shared / (radius - excess);
  }
  line.offset = moments.mean(to) - line.gain * moments.mean(from);
  return line;
}

}  // namespace spt::change
