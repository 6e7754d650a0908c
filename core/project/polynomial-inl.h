// Polynomials in two variables, for scalar, SIMD and device code. See formulas-inl.h for how this
// file is included.

/// `factors` has the order that ChebyshevSeries::to_powers() gives.
SPT_FORMULA Real chart_polynomial(const double* factors, Real u, Real v) {
  Real sum = *factors++;
  SPT_UNROLL
  for (int terms = 2; terms <= Chart::kDegree + 1; ++terms) {
    Real inner = *factors++;
    SPT_UNROLL
    for (int j = 1; j < terms; ++j) inner = mul_add(inner, v, *factors++);
    sum = mul_add(sum, u, inner);
  }
  return sum;
}

/// The domain is the chart's box, and atlas.h states the error.
SPT_FORMULA void transform(const Chart& chart, Real& x, Real& y) {
  const Real u = (x - chart.centre.x) * chart.scale.x;
  const Real v = (y - chart.centre.y) * chart.scale.y;
  x = chart_polynomial(chart.x, u, v) + chart.image.x;
  y = chart_polynomial(chart.y, u, v) + chart.image.y;
}
