// The heights of a set of contours, whose intervals need not be equal.
#pragma once

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "core/common/box.h"

namespace spt::fill {

class Levels {
 public:
  Levels() = default;
  /// There are at least two.
  explicit Levels(const std::set<double>& heights) : heights_(heights.begin(), heights.end()) {
    std::vector<double> steps;
    steps.reserve(heights_.size());
    for (std::size_t i = 1; i < heights_.size(); ++i)
      steps.push_back(heights_[i] - heights_[i - 1]);
    std::ranges::sort(steps);
    median_ = steps[steps.size() / 2];
  }

  bool empty() const { return heights_.empty(); }

  /// The wider of the intervals on the two sides of a height. It is at least the median one, since
  /// a shore or a terrace can add a level anywhere.
  double interval_at(double height) const {
    const auto above = std::clamp(std::ranges::lower_bound(heights_, height), heights_.begin() + 1,
                                  heights_.end() - 1);
    const double next = *above == height && above + 1 != heights_.end() ? above[1] - *above : 0;
    return std::max({median_, *above - above[-1], next});
  }

  /// Out to half an interval beyond each end.
  Range around(const Range& range) const {
    return {range.min - interval_at(range.min) / 2, range.max + interval_at(range.max) / 2};
  }

 private:
  std::vector<double> heights_;
  double median_ = 0;
};

}  // namespace spt::fill
