// Ellipsoidal transverse Mercator, by Krueger's (1912) series to order 6 in the third flattening.
// From the conformal latitude chi and the longitude lambda, the sphere's projection is z = xi +
// i eta, with tan xi = tan chi / cos lambda and tanh eta = cos chi sin lambda. The ellipsoid's is
// northing + i easting = z + the sum of alpha_k sin 2kz for k = 1 to 6, in rectifying radii. The
// inverse takes these steps backward. prepare.cpp holds the coefficients of both directions.
//
// Results are within 5e-8 m of PROJ's up to 35 degrees from the central meridian: from pole to pole
// forward, and to 80 degrees of latitude for the inverse. Farther out the series loses accuracy,
// and eastings beyond kMaxTransverseEasting are rejected. The flattening must be above 0 and at
// most 1/15. See formulas-inl.h for how to include this file.

struct Complex {
  Real re;
  Real im;
};

SPT_FORMULA Real sum_series(const SineSeries& series, Real sin_2x, Real cos_2x) {
  return sin_2x * polynomial(cos_2x, series.polynomial);
}

/// The series at z = xi + i eta, given the functions of 2 xi and 2 eta.
SPT_FORMULA Complex sum_complex_series(const SineSeries& series, Real sin, Real cos, Real sinh,
                                       Real cosh) {
  const Complex w = {cos * cosh, -(sin * sinh)};
  // Divides the real polynomial by the real quadratic that has w as a root: two products a term.
  const Real twice_re = w.re + w.re;
  const Real minus_norm = -mul_add(w.re, w.re, w.im * w.im);
  Real linear = series.polynomial[0];
  Real constant = series.polynomial[1];
  for (int k = 2; k < 6; ++k) {
    const Real next = mul_add(twice_re, linear, constant);
    constant = mul_add(minus_norm, linear, series.polynomial[k]);
    linear = next;
  }
  const Complex value = {mul_add(linear, w.re, constant), linear * w.im};
  const Complex sin_2z = {sin * cosh, cos * sinh};
  return {mul_add(sin_2z.re, value.re, -(sin_2z.im * value.im)),
          mul_add(sin_2z.re, value.im, sin_2z.im * value.re)};
}

/// Turns by the series' small angle instead of calling sine_cosine again. Exact to rounding for
/// turns up to 0.07, which is a flattening of 1/15.
SPT_FORMULA SineCosine conformal_latitude(const Projection& p, SineCosine latitude) {
  const Real twice_sin = latitude.sin + latitude.sin;
  const Real turn = sum_series(p.latitude_series, twice_sin * latitude.cos,
                               mul_add(-twice_sin, latitude.sin, 1.0));
  const Real square = turn * turn;
  const Real sin = turn * polynomial(square, SPT_TABLE(kSmallSine));
  const Real cos = polynomial(square, SPT_TABLE(kSmallCosine));
  return {mul_add(latitude.sin, cos, latitude.cos * sin),
          mul_add(latitude.cos, cos, -(latitude.sin * sin))};
}

SPT_FORMULA Mapped transverse_mercator(const Projection& p, Real longitude, Real latitude) {
  const SineCosine chi = conformal_latitude(p, sine_cosine(latitude));
  const SineCosine lambda = sine_cosine(longitude);
  // The point on the unit sphere: `north` and `along` span the central meridian's plane.
  const Real north = chi.sin;
  const Real along = chi.cos * lambda.cos;
  const Real across = chi.cos * lambda.sin;
  const Real xi = arctangent(north, along);
  const Real eta = half_log_ratio(1.0 + across, 1.0 - across);
  const Real twice_cosh_squared = 2.0 / mul_add(north, north, along * along);
  const Real scaled_north = north * twice_cosh_squared;
  const Complex change =
      sum_complex_series(p.krueger_series, scaled_north * along, mul_add(-scaled_north, north, 1.0),
                         across * twice_cosh_squared, twice_cosh_squared - 1.0);
  const Real easting = eta + change.im;
  return {easting, xi + change.re,
          both(absolute(easting) <= kMaxTransverseEasting, absolute(across) < 1.0)};
}

SPT_FORMULA Mapped inverse_transverse_mercator(const Projection& p, Real easting, Real northing) {
  const SineCosine doubled = sine_cosine(northing + northing);
  const Real growth = exponential(easting + easting);
  const Real decay = 1.0 / growth;
  const Complex change = sum_complex_series(p.krueger_series, doubled.sin, doubled.cos,
                                            (growth - decay) * 0.5, (growth + decay) * 0.5);
  const SineCosine xi = sine_cosine(northing + change.re);
  const Real exp_eta = exponential(easting + change.im);
  const Real sinh_eta = (exp_eta - 1.0 / exp_eta) * 0.5;
  // Sine and cosine of the conformal latitude, both times cosh eta.
  const Real sin = xi.sin;
  const Real cos = square_root(mul_add(sinh_eta, sinh_eta, xi.cos * xi.cos));
  const Real scaled_sin = (sin + sin) / mul_add(sinh_eta, sinh_eta, 1.0);
  const Real latitude = arctangent(sin, cos) + sum_series(p.latitude_series, scaled_sin * cos,
                                                          mul_add(-scaled_sin, sin, 1.0));
  return {arctangent(sinh_eta, xi.cos), latitude,
          both(absolute(easting) <= kMaxTransverseEasting, absolute(northing) < 1e4)};
}
