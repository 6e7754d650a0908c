// Turns points and lines into least-squares terms, in the order in which the assembly reads them.
#pragma once

#include <memory>
#include <set>
#include <span>
#include <vector>

#include "core/common/box.h"
#include "core/fill/energy.h"
#include "core/fill/levels.h"

namespace spt::fill {

inline constexpr double kDefaultWeight = 100;

/// In pixel coordinates, where the grid runs from 0 to its width and height.
struct Vertex {
  double x;
  double y;
  double value;
};

/// Sorted by the row and the column of their first cell, and then by content, so that the order of
/// the features does not change a bit of the result.
struct Samples {
  std::shared_ptr<Sample[]> all;
  std::vector<std::size_t> row_starts;  ///< For each row, and one past the end.
  Range values;
  Levels levels;  ///< Empty unless most samples are from level lines.
  /// The squares of samples in which a line ends inside the grid, and no other goes on. Row by row.
  std::vector<Offset> loose_ends;

  std::size_t size() const { return row_starts.back(); }
};

/// For one thread. Leaves out what lies outside the grid. Vertices must be finite.
class SampleCollector {
 public:
  /// `weight` is that of a point, and of each cell's length of line.
  SampleCollector(int width, int height, double weight = kDefaultWeight);

  void add_point(const Vertex& point) { add(point, weight_); }
  void add(const Vertex& at, double weight);
  /// Cuts it into equal pieces of at most one cell, and samples the middle of each.
  void add_segment(const Vertex& from, const Vertex& to);
  void add_end_of_line(const Vertex& end);
  std::size_t size() const { return size_; }

  /// Empties the collectors, of which there is at least one.
  static Samples sorted(std::span<SampleCollector> collectors, unsigned threads);

 private:
  static Levels levels_of(std::span<SampleCollector> collectors);
  static std::vector<Offset> loose_ends_of(std::span<SampleCollector> collectors);

  int width_;
  int height_;
  double weight_;
  int band_rows_;
  std::vector<std::vector<Sample>> bands_;  ///< Runs of rows, which are sorted separately.
  std::size_t size_ = 0;
  Range values_;
  std::vector<Vertex> ends_;
  std::set<double> levels_;
  std::size_t level_samples_ = 0;
};

}  // namespace spt::fill
