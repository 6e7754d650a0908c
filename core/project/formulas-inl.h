// Every projection formula, written once. This file has no include guard and no namespace: scalar.h
// and simd.cpp each include it in a namespace of their own, after defining SPT_FORMULA, the types
// Real and Mask, and the few exact operations that scalar.h documents.

/// A formula's result, in radii or radians, and where it holds.
struct Mapped {
  Real x;
  Real y;
  Mask valid;
};

#include "core/project/elementary-inl.h"

#include "core/project/conformal-inl.h"
#include "core/project/equal_area-inl.h"
#include "core/project/polynomial-inl.h"
#include "core/project/transverse_mercator-inl.h"

SPT_FORMULA Real wrapped(Real longitude) {
  const Real turns = mul_add(longitude, 0.5 / kPi, kRoundingShift) - kRoundingShift;
  return select(absolute(longitude) < kPi + kAngleSlack, longitude,
                mul_add(turns, -2 * kPi, longitude));
}

SPT_FORMULA Mapped forward_formula(const Projection& p, Real longitude, Real latitude) {
  if (p.method == Method::transverse_mercator) {
    return transverse_mercator(p, longitude - p.origin_longitude, latitude);
  }
  longitude = wrapped(wrapped(longitude) - p.origin_longitude);
  latitude = select(absolute(latitude) > kPi / 2, with_sign_of(kPi / 2, latitude), latitude);
  if (p.method == Method::mercator) return mercator(p, longitude, latitude);
  if (p.method == Method::albers) return albers(p, longitude, latitude);
  if (p.method == Method::lambert_azimuthal) return lambert_azimuthal(p, longitude, latitude);
  return conformal_conic(p, longitude, latitude);
}

SPT_FORMULA void apply_forward(const Projection& p, Mapped& point) {
  const Mask on_earth =
      both(absolute(point.x) <= kMaxLongitude, absolute(point.y) <= kPi / 2 + kAngleSlack);
  const Mapped mapped = forward_formula(p, point.x, point.y);
  point = {mul_add(mapped.x, p.radius, p.false_easting),
           mul_add(mapped.y, p.radius, p.false_northing),
           both(both(point.valid, on_earth), mapped.valid)};
}

SPT_FORMULA void apply_inverse(const Projection& p, Mapped& point) {
  const Real x = (point.x - p.false_easting) / p.radius;
  const Real y = (point.y - p.false_northing) / p.radius;
  point = p.method == Method::mercator ? inverse_spherical_mercator(x, y)
                                       : inverse_transverse_mercator(p, x, y);
  point.x = wrapped(point.x + p.origin_longitude);
}

SPT_FORMULA void change_axes(const AxisChange& change, Real& x, Real& y) {
  const Real first = change.swap ? y : x;
  y = (change.swap ? x : y) * change.scale_y;
  x = first * change.scale_x;
}

SPT_FORMULA void transform(const Pipeline& pipeline, Real& x, Real& y) {
  change_axes(pipeline.before, x, y);
  Mapped point = {x, y, always()};
  if (pipeline.inverse.method != Method::none) apply_inverse(pipeline.inverse, point);
  if (pipeline.forward.method != Method::none) apply_forward(pipeline.forward, point);
  change_axes(pipeline.after, point.x, point.y);
  x = select(point.valid, point.x, __builtin_nan(""));
  y = select(point.valid, point.y, __builtin_nan(""));
}
