// Coordinate transformation on the host, and what it does to a box.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "core/common/box.h"
#include "core/project/pipeline.h"

namespace spt::project {

/// Transforms `count` points in place, for one thread at a time. A point that fails becomes NaN.
using Transformer = std::function<void(double* x, double* y, std::size_t count)>;

/// The same with heights, which may change too. `z` may be null.
using HeightTransformer = std::function<void(double* x, double* y, double* z, std::size_t count)>;

Transformer without_heights(HeightTransformer transform);

/// Transforms points that are stored as pairs. `z` is empty, or has a height for each.
void transform_each(const HeightTransformer& transform, std::span<Point> points,
                    std::span<double> z);
void transform_each(const Transformer& transform, std::span<Point> points);

class Atlas;

/// A way from one CRS to another, which any thread may use.
struct Transformation {
  /// From the quickest: coordinates stay as they are, our own formulas run, or PROJ does.
  enum class Kind { none, native, proj };

  Kind kind = Kind::none;
  Pipeline pipeline{};  ///< Does nothing unless the kind is native.
  std::function<HeightTransformer()> borrow_from_proj{};  ///< Set if the kind is proj.
  std::shared_ptr<const Atlas> atlas{};  ///< If set, it stands in for PROJ wherever it can.

  double earth_radius = 6.4e6;  ///< In the target's units. Rounding errors are in proportion to it.

  Transformer make_transformer() const;
  /// The same for scattered samples, which would not repay the fitting of charts.
  Transformer make_sampler() const;
  /// Only PROJ reads or changes heights.
  HeightTransformer make_height_transformer() const;
};

/// What a lattice of samples shows of a box's image.
struct SampledImage {
  Box samples;  ///< Of those that did not fail.
  std::size_t failures = 0;
  /// Holds the image of every point, with a margin for the curvature between the samples. Nothing
  /// if they cannot vouch for that: some fail, or they jump or bend sharply, as across a tear.
  std::optional<Box> whole;
};

/// Takes `side` x `side` samples.
SampledImage sample_image(const Box& box, const Transformer& transform, int side);

inline std::optional<Box> transformed_box(const Box& box, const Transformer& transform, int side) {
  return sample_image(box, transform, side).whole;
}

}  // namespace spt::project
