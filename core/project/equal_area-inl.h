// Two equal-area projections, for eccentricities up to 0.2. Symbols and equation numbers are those
// of Snyder, Map Projections: A Working Manual (1987). Both use q (3-12), which is proportional to
// the area between the equator and a latitude. See formulas-inl.h for how to include this file.
//
// Albers puts a point at the distance sqrt(C - n q) / n from the apex of a cone (14-12 to 14-14).
// It is within 5e-8 m of PROJ from 80 S to 80 N, and of the exact value from there to the pole.
//
// Lambert azimuthal equal area follows 24-17 to 24-20, or 24-23 and 24-25 if its centre is a pole.
// It is within 5e-8 m of PROJ up to 80 degrees of latitude, and of the exact value from there to
// the pole. That holds away from the antipode of the centre: near it rounding shows (1.5e-7 m
// in EPSG:3035 south of 42 S), and the antipode itself is rejected.

/// q at the pole less q at |latitude|, without the cancellation of that subtraction.
SPT_FORMULA Real q_from_pole(const Projection& p, Real latitude) {
  const SineCosine phi = sine_cosine(absolute(latitude));
  const double e2 = p.eccentricity * p.eccentricity;
  const Real drop = phi.cos * phi.cos / (1.0 + phi.sin);
  const Real rational = drop * mul_add(e2, phi.sin, 1.0) / mul_add(phi.sin * -e2, phi.sin, 1.0);
  return mul_add(1 - e2, scaled_area_tangent(drop / mul_add(-e2, phi.sin, 1.0), p.eccentricity),
                 rational);
}

SPT_FORMULA Mapped albers(const Projection& p, Real longitude, Real latitude) {
  const Real q = with_sign_of(p.polar_q - q_from_pole(p, latitude), latitude);
  const Real square = mul_add(-p.cone, q, p.albers_apex);
  return on_cone(p, longitude, square_root(square), square >= 0.0);
}

SPT_FORMULA Mapped polar_lambert_azimuthal(const Projection& p, Real longitude, Real latitude) {
  const Real from_pole = q_from_pole(p, latitude);
  const Real toward_centre = latitude * p.cone;
  const Real square = select(toward_centre > 0.0, from_pole, 2 * p.polar_q - from_pole);
  return on_cone(p, longitude, square_root(square), toward_centre >= kPoleTolerance - kPi / 2);
}

SPT_FORMULA Mapped lambert_azimuthal(const Projection& p, Real longitude, Real latitude) {
  if (p.cone != 0) return polar_lambert_azimuthal(p, longitude, latitude);
  const Real from_pole = q_from_pole(p, latitude) / p.polar_q;
  const Real sin_beta = with_sign_of(1.0 - from_pole, latitude);
  const Real cos_beta = square_root(from_pole * (2.0 - from_pole));
  const SineCosine lambda = sine_cosine(longitude);
  const Real along = cos_beta * lambda.cos;
  const Real nearness = mul_add(p.cos_origin, along, mul_add(p.sin_origin, sin_beta, 1.0));
  const Real b = square_root(2.0 / nearness);
  return {b * p.stretch * (cos_beta * lambda.sin),
          b * (1 / p.stretch) * mul_add(p.cos_origin, sin_beta, along * -p.sin_origin),
          nearness >= kPoleTolerance};
}
