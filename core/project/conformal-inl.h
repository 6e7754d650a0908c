// Three conformal projections, for eccentricities e up to 0.2. Symbols and equation numbers are
// those of Snyder, Map Projections: A Working Manual (1987). All three use the isometric latitude,
// psi = atanh(sin phi) - e atanh(e sin phi). See formulas-inl.h for how to include this file.
//
// Mercator is x = lambda, y = psi (7-6, 7-7). It is within 5e-8 m of PROJ from 80 S to 80 N, and
// within 1e-6 m of the exact value up to 89.9 degrees. Its inverse, phi = atan(sinh y), is for a
// sphere only, as in Web Mercator, and is within 5e-8 m of PROJ from 80 S to 80 N.
//
// Lambert conformal conic puts a point at a distance from the apex that is proportional to
// exp(-n psi), n being the cone constant (15-7 to 15-10). It is within 5e-8 m of PROJ from
// 10 degrees beyond the equator to 80 on the apex's side, and within 1e-7 m of the exact value from
// there to 89.99. The pole opposite the apex is rejected.
//
// Polar stereographic is the same with n = 1 or -1 (21-33, 21-34). It is within 5e-8 m of PROJ from
// its pole to 30 degrees beyond the equator. Past that the map grows so large that rounding shows.

/// The isometric latitude, in a form that keeps its precision at the poles.
SPT_FORMULA Real isometric_latitude(const Projection& p, Real latitude) {
  const SineCosine phi = sine_cosine(absolute(latitude));
  const double e = p.eccentricity;
  const Real spherical = 2.0 * half_log_ratio(1.0 + phi.sin, phi.cos);
  return with_sign_of(mul_add(-e * e, scaled_area_tangent(phi.sin, e), spherical), latitude);
}

SPT_FORMULA Mapped mercator(const Projection& p, Real longitude, Real latitude) {
  return {longitude, isometric_latitude(p, latitude), always()};
}

SPT_FORMULA Mapped inverse_spherical_mercator(Real easting, Real northing) {
  // Beyond 40 the latitude rounds to the pole.
  const Real growth =
      exponential(select(absolute(northing) > 40.0, with_sign_of(40.0, northing), northing));
  return {easting, arctangent(growth - 1.0 / growth, 2.0),
          both(absolute(easting) < 1e4, absolute(northing) < 1e300)};
}

/// A point at distance `rho` from a cone's apex.
SPT_FORMULA Mapped on_cone(const Projection& p, Real longitude, Real rho, Mask valid) {
  const SineCosine bearing = sine_cosine(longitude * p.cone);
  return {rho * bearing.sin, -(rho * bearing.cos), valid};
}

SPT_FORMULA Mapped conformal_conic(const Projection& p, Real longitude, Real latitude) {
  const Real rho = exponential(isometric_latitude(p, latitude) * -p.cone);
  if (p.method == Method::polar_stereographic) {
    return on_cone(p, longitude, select(latitude * p.cone < kPi / 2, rho, 0.0), always());
  }
  const Mask off_pole = absolute(latitude) <= kPi / 2 - kPoleTolerance;
  return on_cone(p, longitude, select(off_pole, rho, 0.0),
                 either(off_pole, latitude * p.cone > 0.0));
}
