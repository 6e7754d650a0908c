// Coordinate transformation on the host, and what it does to a box.
#pragma once

#include <functional>
#include <optional>

#include "core/common/box.h"
#include "core/project/pipeline.h"

namespace spt::project {

/// Transforms `count` points in place, for one thread at a time. A point that fails becomes NaN.
using Transformer = std::function<void(double* x, double* y, std::size_t count)>;

/// A way from one CRS to another, which any thread may use.
struct Transformation {
  /// From the quickest: coordinates stay as they are, our own formulas run, or PROJ does.
  enum class Kind { none, native, proj };

  Kind kind = Kind::none;
  Pipeline pipeline{};                              ///< Does nothing unless the kind is native.
  std::function<Transformer()> borrow_from_proj{};  ///< Set if the kind is proj.

  Transformer make_transformer() const;
};

/// A box that holds the image of every point of `box`, from a lattice of `side` x `side` samples
/// and a margin for the curvature between them. Nothing if the samples cannot vouch for that: some
/// fail, or they jump or bend sharply, as across a seam or near a singular point.
std::optional<Box> transformed_box(const Box& box, const Transformer& transform, int side);

}  // namespace spt::project
