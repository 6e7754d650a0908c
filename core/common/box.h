// Points and axis-aligned boxes, in whatever units the caller uses.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace spt {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

struct Point {
  double x;
  double y;
};

inline bool is_finite(Point point) {
  return std::isfinite(point.x) && std::isfinite(point.y);
}

/// A closed interval, empty until something is added.
struct Range {
  double min = kInfinity;
  double max = -kInfinity;

  bool empty() const { return !(min <= max); }
  double size() const { return max - min; }
  double centre() const { return min / 2 + max / 2; }
  bool meets(const Range& other) const { return min <= other.max && other.min <= max; }
  bool holds(const Range& other) const { return min <= other.min && other.max <= max; }
  Range padded(double margin) const { return {min - margin, max + margin}; }

  /// NaN is ignored.
  void add(double value) {
    min = std::min(min, value);
    max = std::max(max, value);
  }
  void add(const Range& other) {
    min = std::min(min, other.min);
    max = std::max(max, other.max);
  }
};

struct Box {
  Range x;
  Range y;

  static Box everything() { return {{-kInfinity, kInfinity}, {-kInfinity, kInfinity}}; }

  bool empty() const { return x.empty() || y.empty(); }
  bool meets(const Box& other) const {
    return !empty() && !other.empty() && x.meets(other.x) && y.meets(other.y);
  }
  bool holds(const Box& other) const { return x.holds(other.x) && y.holds(other.y); }
  Box padded(double margin) const { return {x.padded(margin), y.padded(margin)}; }

  void add(Point point) {
    x.add(point.x);
    y.add(point.y);
  }
  void add(const Box& other) {
    x.add(other.x);
    y.add(other.y);
  }
};

}  // namespace spt
