// The only file that includes Eigen, which is slow to compile.
#include "core/change/cca.h"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <algorithm>
#include <numeric>
#include <optional>
#include <random>

#include "core/common/error.h"

namespace spt::change {
namespace {

using Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

// Above what rounding to single precision leaves of a band that was computed from the others.
constexpr double kRankTolerance = 1e-11;

// Every product goes through here, so that Eigen compiles one kind.
Matrix times(const Matrix& a, const Matrix& b) {
  return a * b;
}

// Returns W with W' R W = I and a column for each independent variable, by Cholesky's method with
// complete pivoting. Eigen's LDLT pivots on the original diagonal, which does not reveal the rank.
Matrix whitening(const Matrix& r) {
  const Index size = r.rows();
  Matrix factor(size, size);
  Vector unexplained = r.diagonal();
  std::vector<Index> pivots;
  for (Index k = 0; k < size; ++k) {
    const Index pivot =
        std::max_element(unexplained.data(), unexplained.data() + size) - unexplained.data();
    if (!(unexplained[pivot] > kRankTolerance)) break;
    Vector column = r.col(pivot);
    for (Index j = 0; j < k; ++j) column -= factor(pivot, j) * factor.col(j);
    factor.col(k) = column / std::sqrt(unexplained[pivot]);
    factor(pivot, k) = std::sqrt(unexplained[pivot]);
    unexplained -= factor.col(k).cwiseAbs2();
    unexplained[pivot] = 0;
    pivots.push_back(pivot);
  }
  // The pivots' rows of the factor form a triangle, whose inverse follows by substitution.
  Matrix out = Matrix::Zero(size, static_cast<Index>(pivots.size()));
  for (Index k = 0; k < out.cols(); ++k) {
    out(pivots[k], k) = 1;
    for (Index j = 0; j < k; ++j) out.col(k) -= factor(pivots[k], j) * out.col(j);
    out.col(k) /= factor(pivots[k], k);
  }
  return out;
}

// For a matrix that is no wider than tall. Its first k columns lie in the span of the result's.
Matrix orthonormal_columns(const Matrix& matrix) {
  Matrix out = Matrix::Identity(matrix.rows(), matrix.cols());
  Eigen::HouseholderQR<Matrix>(matrix).householderQ().applyThisOnTheLeft(out);
  return out;
}

// An orthonormal basis of up to `count` sampled columns, or nothing if they could span everything.
std::optional<Matrix> sampled_span(const Matrix& matrix, Index count, std::mt19937_64& random) {
  if (count == 0 || count >= matrix.rows()) return std::nullopt;
  std::vector<double> norms(matrix.cols());
  for (Index j = 0; j < matrix.cols(); ++j) norms[j] = matrix.col(j).squaredNorm();
  Matrix chosen(matrix.rows(), count);
  std::vector<double> ends(norms.size());
  Index found = 0;
  for (; found < count; ++found) {
    // The standard's distributions differ from one library to the next.
    std::partial_sum(norms.begin(), norms.end(), ends.begin());
    const double place = static_cast<double>(random() >> 11) * 0x1p-53 * ends.back();
    const Index column = std::ranges::upper_bound(ends, place) - ends.begin();
    if (column == matrix.cols()) break;
    chosen.col(found) = matrix.col(column);
    norms[column] = 0;
  }
  if (found == 0) return std::nullopt;
  return orthonormal_columns(chosen.leftCols(found));
}

Matrix whitening_within(const Matrix& r, const std::optional<Matrix>& basis) {
  if (!basis) return whitening(r);
  return times(*basis, whitening(times(basis->transpose(), times(r, *basis))));
}

struct Singular {
  Matrix left;
  Vector values;  ///< Not negative, and descending but for rounding.
  Matrix right;
};

// The values come from the vectors, since the root of an eigenvalue near 0 has half the digits.
Singular singular_of(const Matrix& matrix) {
  const bool is_tall = matrix.rows() > matrix.cols();
  const Matrix tall = is_tall ? matrix : Matrix(matrix.transpose());
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(times(tall.transpose(), tall));
  if (solver.info() != Eigen::Success) throw Error("The eigenvalues did not converge");
  Singular out = {solver.eigenvectors().rowwise().reverse(), Vector(tall.cols()), {}};
  const Matrix images = times(tall, out.left);
  out.right = orthonormal_columns(images);
  for (Index k = 0; k < images.cols(); ++k) {
    if (out.right.col(k).dot(images.col(k)) < 0) out.right.col(k) *= -1;
    out.values[k] = std::clamp(out.right.col(k).dot(images.col(k)), 0.0, 1.0);
  }
  if (is_tall) out.left.swap(out.right);
  return out;
}

}  // namespace

Canonical solve_cca(const Moments& moments, std::size_t x_count, const Sampling& sampling) {
  const auto size = static_cast<Index>(moments.variables());
  const auto p = static_cast<Index>(x_count);
  const Index q = size - p;
  Vector scales(size);
  Matrix r(size, size);
  for (Index i = 0; i < size; ++i) {
    const double variance = moments.covariance(i, i);
    scales[i] = variance > 0 ? 1 / std::sqrt(variance) : 0;
    r(i, i) = variance > 0 ? 1 : 0;
    for (Index j = 0; j < i; ++j)
      r(i, j) = r(j, i) = moments.covariance(i, j) * scales[i] * scales[j];
  }
  const Matrix xx = r.topLeftCorner(p, p);
  const Matrix xy = r.topRightCorner(p, q);
  std::mt19937_64 random(sampling.seed);
  const auto count = static_cast<Index>(sampling.count);
  const Matrix x_white = whitening_within(xx, sampled_span(xy, count, random));
  const Matrix y_white =
      whitening_within(r.bottomRightCorner(q, q), sampled_span(xy.transpose(), count, random));

  Canonical out;
  out.means = moments.means();
  out.x_rank = static_cast<std::size_t>(x_white.cols());
  out.y_rank = static_cast<std::size_t>(y_white.cols());
  if (out.x_rank == 0 || out.y_rank == 0) return out;
  const Singular singular = singular_of(times(times(x_white.transpose(), xy), y_white));
  const Matrix a = times(x_white, singular.left);
  const Matrix b = times(y_white, singular.right);
  const Matrix loadings = times(xx, a);
  double previous = 1;
  for (Index k = 0; k < a.cols(); ++k) {
    previous = std::min(previous, singular.values[k]);
    out.correlations.push_back(previous);
    const double sign = loadings.col(k).sum() < 0 ? -1 : 1;
    for (Index i = 0; i < p; ++i) out.x_vectors.push_back(sign * a(i, k) * scales[i]);
    for (Index i = 0; i < q; ++i) out.y_vectors.push_back(sign * b(i, k) * scales[p + i]);
  }
  return out;
}

}  // namespace spt::change
