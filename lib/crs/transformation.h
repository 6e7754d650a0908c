// From two CRSs to a way of transforming between them. PROJ decides what the transformation is; our
// formulas run it only when they provably do the same, and charts wherever they can be fitted.
#pragma once

#include "core/project/transformer.h"
#include "lib/crs/crs.h"

namespace spt {

using project::Transformation;

/// What PROJ offers between two CRSs. Looking that up takes milliseconds, and choosing from it much
/// less. For one thread at a time, though the transformations that it gives serve any.
class CrsPair {
 public:
  /// How often choose() is likely to be called. With `once`, its first call is quicker.
  enum class Checks { once, often };

  /// This or choose() throws UsageError if PROJ knows no way between the two.
  CrsPair(Crs from, Crs to, Checks checks);
  CrsPair(const CrsPair&) = delete;
  CrsPair& operator=(const CrsPair&) = delete;
  ~CrsPair();

  /// Whether PROJ does different things in different places. If not, any box around some of the
  /// points is as good an extent as the box around all.
  bool varies_with_place() const;
  /// `extent` holds the points that will be transformed, and is not empty. With
  /// `needs_heights`, PROJ runs any transformation that changes them.
  Transformation choose(const Box& extent, bool needs_heights = false) const;

 private:
  struct Offer;
  Crs from_;
  Crs to_;
  std::unique_ptr<Offer> offer_;  ///< Null if coordinates need no change.
};

/// `extent` holds the points that will be transformed. With either CRS null, nothing changes.
/// What PROJ offers is kept for the process. Throws UsageError if it knows no way between the two.
Transformation resolve_transformation(const Crs& from, const Crs& to, const Box& extent,
                                      bool needs_heights = false);

}  // namespace spt
