// Multivariate alteration detection, iteratively reweighted (Nielsen, 2007).
#pragma once

#include <functional>
#include <optional>

#include "core/change/cca.h"
#include "core/change/pixels.h"

namespace spt::change {

/// The least variance of a MAD variate, whose two canonical variates have 1. Differences of 1e-5 of
/// the images' spread may be rounding.
inline constexpr double kLeastVariance = 1e-10;

/// The iteration has converged when no variate's variance moves by more than this share.
inline constexpr double kVarianceTolerance = 1e-3;

/// The factor by which weighing unchanged pixels by their probability of no change shrinks the
/// variances: 2 P(X < Y), for independent chi-square X and Y with `degrees` + 2 and `degrees`.
double shrinkage(int degrees);

struct MadSettings {
  int most_iterations = 100;
  bool textbook = false;  ///< Leaves the shrinkage uncorrected.
};

struct MadFit {
  Canonical canonical;
  std::vector<double> variances;  ///< That chi-square divides the squared variates by.
  /// Variables whose band is constant in the other image, and has that value in most pixels of this
  /// one: a class that only one date has. No pair of variates can show them, so each adds its own
  /// squared standard score to chi-square.
  std::vector<std::size_t> lone_variables;
  MadModel model;
  int iterations = 0;
  bool converged = false;
};

/// Sums all the pixels.
using PixelPass = std::function<Moments(const Weighting&)>;

/// `plain` has all valid pixels with weight 1. The iteration also ends, on the step before, if the
/// weights would lower the rank.
/// `is_whole` says of each variable whether it has been rounded to whole numbers. With a `start`,
/// the second iteration fits that.
MadFit fit_mad(const Moments& plain, std::size_t x_count, const std::vector<bool>& is_whole,
               const MadSettings& settings, const PixelPass& pass,
               const std::optional<Moments>& start = {});

struct Line {
  double gain = 1;
  double offset = 0;
};

/// The line that predicts variable `to` from `from` with the least squared distance at right angles
/// to it. If the two do not covary, it only matches their means.
Line orthogonal_regression(const Moments& moments, std::size_t from, std::size_t to);

}  // namespace spt::change
